// What a step of an address means. A step is a field and a name, such as ["skill", "review"].

const NONE = "(none)";
const NAMED_FIELDS = ["skill", "project", "day", "session", "person", "branch", "pr", "model", "type"];
const STATUS_STEPS = { status: isSubagent, turns: isMain }; // each picks what the count that leads to it has counted
const isStatusStep = ([field]) => Object.hasOwn(STATUS_STEPS, field);

/** What a link puts in the address. It never depends on the rest of the log. */
const keysOf = (field) => (field === "project" ? data.projectKeys : labels[field]);
const stepTo = (field, code) => [field, keysOf(field)[code]];

/** People also type what a table shows. As on the command line, that can mean several sessions or projects. */
function codesOf([field, name]) {
  if (!NAMED_FIELDS.includes(field)) return [];
  const exact = keysOf(field).indexOf(name);
  if (exact >= 0 || !name) return exact >= 0 ? [exact] : [];
  const fits = (label) => {
    if (!label) return name === NONE || name === `(no ${field})`;
    return field === "session" ? label.startsWith(name) : field === "project" && isProjectCalled(label, name);
  };
  return labels[field].flatMap((label, code) => (fits(label) ? [code] : []));
}

function isProjectCalled(label, name) {
  const path = `/${label.replaceAll("\\", "/").replace(/^\/| \(redacted\)$/g, "")}`;
  return label === name || (name.startsWith("/") ? path === name : path.endsWith(`/${name}`));
}

function narrowed(calls, step) {
  const [field, name] = step;
  if (field === "search") return found(calls, name);
  if (isStatusStep(step)) return calls.filter((call) => STATUS_STEPS[field](call) && fieldOf("status", call) === name);
  const codes = new Set(codesOf(step));
  return codes.size ? rowsFor(field, calls).filter((call) => codes.has(columns[field][call])) : [];
}

const callsAt = (steps) => rejoined(steps.reduce(narrowed, allCalls));

/** The session's code, if the steps end in exactly one. */
function sessionAt(steps) {
  const codes = steps.at(-1)?.[0] === "session" ? codesOf(steps.at(-1)) : [];
  return codes.length === 1 ? codes[0] : undefined;
}

/** As the page calls it, which need not be as the address does. */
function labelIn(step) {
  const codes = codesOf(step);
  return codes.length === 1 ? labels[step[0]][codes[0]] : step[1];
}

const shortId = (id) => (/^[0-9a-f]{8}-/.test(id) ? id.slice(0, SHORT_ID) : id);

function fullName(step) {
  const [field, name] = step;
  if (field === "search") return `Search for “${name}”`;
  if (field === "turns") return `${name} turns`;
  return (field === "session" && data.titles[sessionAt([step])]) || labelIn(step) || `(no ${field})`;
}

function stepName(step) {
  const [field, name] = step;
  if (field === "search") return `search “${name}”`;
  if (field === "turns" || !labelIn(step)) return fullName(step);
  return `${field} ${field === "session" ? shortId(labelIn(step)) : labelIn(step)}`;
}

/** A sum over several must not pass for that of one. */
function ambiguities(steps) {
  return steps.flatMap((step) => {
    const { length } = codesOf(step);
    return length > 1 ? [`“${step[1]}” means ${counted(length, step[0])}, and this counts them all.`] : [];
  });
}

/** The shell plugin's calls have no id. */
const keyOfCall = (call) => columns.id[call] || `at${columns.started[call]}t${columns.tokens[call]}`;

/** By its whole id, or else as `submetrics call` finds it. */
function callsCalled(id, calls) {
  const exact = calls.filter((call) => keyOfCall(call) === id);
  return exact.length || !id ? exact : calls.filter((call) => `-${columns.id[call]}`.includes(`-${id}`));
}
