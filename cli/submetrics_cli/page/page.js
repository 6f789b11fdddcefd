// Which cards each view has, and drawing it whenever the address changes.

/** Any view above a session. A field that a step has fixed would have one row, so it gets no card. */
function breakdown(total, steps) {
  const isOpen = (field) => !steps.some(([fixed]) => fixed === field);
  const [analysis, skillRows] = [analysisAt(steps), summarise(total.calls, "skill")];
  const colours = coloursOf(skillRows);
  const skill = steps.find(([field]) => field === "skill");
  const days = isOpen("day") && daysCard(total, skillRows, colours);
  const limits = !steps.length && limitsCard();
  const calls = callsCard(total);
  const rest = [sessionsCard(total, steps), smallCards(total, isOpen)];
  if (!isOpen("status")) return [calls, ...rest];
  if (!skill) return [skillsCard(total, skillRows, colours), days, limits, whyCards(analysis), calls, ...rest];
  const whole =
    !analysis &&
    element("p", {}, link(addressOf([skill]), `Versions, causes and advice for all of ${fullName(skill)}`));
  return [whole, analysis?.versions && versionsCard(analysis), whyCards(analysis), calls, days, ...rest];
}

const titled = (title, ...children) => element("hgroup", {}, element("h1", { tabIndex: -1 }, title), ...children);
const filtered = () => data.filters.length > 0 && `filtered: ${data.filters.join(", ")}`;

function heading(calls, steps) {
  const step = steps.at(-1);
  const days = daysIn(calls);
  const whose = ["person", "project", "branch"].map((field) => namesIn(calls, field).join(", "));
  const facts = [
    days.length > 1 ? `${days[0]} to ${days.at(-1)}` : days[0],
    ...(step?.[0] === "session" ? whose : [counted(codesIn(calls, "session").length, "session")]),
    steps.some(([field]) => field === "status") && step[0] !== "session" && "subagent calls only",
    filtered(),
  ];
  return titled(step ? fullName(step) : "What was spent", hint(joined(facts).join("")));
}

function nothing(steps) {
  if (!allCalls.length) return [titled("Nothing to show", hint(filtered())), ...data.notes.map(note)];
  const wanted = `Nothing on this page has ${steps.map(stepName).join(" and ")}. `;
  const why = "The page may have been written again, from another log or with other filters.";
  return [titled("Not on this page", hint(filtered())), element("p", {}, wanted, why)];
}

function viewAt(steps) {
  const inSession = steps.at(-1)?.[0] === "session";
  if (!callsAt(steps).length) return { cards: nothing(steps), notes: [] };
  const calls = callsAt(inSession ? steps.slice(-1) : steps);
  const total = sumsOf(calls);
  const cards = inSession
    ? [sessionCard(calls, steps.slice(0, -1)), whyCards(analysisAt(steps))]
    : breakdown(total, steps);
  return { cards: [heading(calls, steps), totals(total, steps), ...cards], notes: notesOn(total, steps) };
}

function show() {
  const steps = currentSteps();
  discardPlots();
  const { cards, notes } = viewAt(steps);
  const written = `Written ${data.written}. Days and times are in the writer's zone.`;
  document.title = [...steps.map(stepName).reverse(), "submetrics"].join(" · ");
  document.getElementById("trail").replaceChildren(...trail(steps));
  document.getElementById("view").replaceChildren(...cards.filter(Boolean));
  document.getElementById("notes").replaceChildren(...[...notes, written].filter(Boolean).map(note));
  drawPlots();
  restorePlace();
}

addEventListener("hashchange", () => {
  show();
  document.querySelector("h1").focus({ preventScroll: true }); // the link that had the focus is gone
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show); // a canvas does not follow the CSS
show();
