// Where the reader is: steps such as #skill=2&session=7, in the address so that the browser's Back works.

const STEP_FIELDS = ["skill", "project", "day", "session"];

/** A step that names nothing, as in a link to an older page, is dropped. */
function currentSteps() {
  return [...new URLSearchParams(location.hash.slice(1))]
    .filter(([field, key]) => STEP_FIELDS.includes(field) && /^\d+$/.test(key) && key < labels[field].length)
    .map(([field, key]) => [field, Number(key)]);
}

const addressOf = (steps) => `#${new URLSearchParams(steps)}`;
const addressBelow = (field, code) => addressOf([...currentSteps(), [field, code]]);
const callsAt = (steps) =>
  steps.reduce(
    (calls, [field, code]) => (field === "day" ? byDay(calls) : calls).filter((call) => columns[field][call] === code),
    allCalls,
  );

function shortLabel(field, code) {
  const label = labelOf(field, code);
  return field === "session" && /^[0-9a-f]{8}-/.test(label) ? label.slice(0, 8) : label;
}

const stepName = ([field, code]) =>
  labels[field][code] ? `${field} ${shortLabel(field, code)}` : labelOf(field, code);

function trail(steps) {
  const names = ["Overview", ...steps.map(stepName)];
  return names.map((name, depth) =>
    depth < steps.length
      ? element("a", { href: addressOf(steps.slice(0, depth)) }, depth ? name : `← ${name}`)
      : element("span", { ariaCurrent: "page" }, name),
  );
}
