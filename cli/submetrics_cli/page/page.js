// Which cards each view has, and drawing it whenever the address changes.

/** Any view above a session. A field that a step has fixed would have one row, so it gets no card. */
function breakdown(total, steps) {
  const isOpen = (field) => !steps.some((step) => step[0] === field && codesOf(step).length === 1);
  const isList = steps.some((step) => isStatusStep(step) || isSearch(step));
  const [calls, sessions] = [
    callsCard(total, isList),
    !steps.some((step) => sessionAt([step]) >= 0) && sessionsCard(total, steps),
  ];
  if (steps.some(isSearch)) return [sessions, calls];
  const rest = [sessions, smallCards(total, isOpen)];
  if (isList) return [calls, ...rest];
  const [analysis, skillRows] = [analysisAt(steps), summarise(total.calls, "skill")];
  const colours = coloursOf(skillRows);
  const skill = steps.find(([field]) => field === "skill");
  const days = isOpen("day") && daysCard(total, skillRows, colours);
  const limits = !steps.length && limitsCard();
  if (!skill) return [skillsCard(total, skillRows, colours), days, limits, whyCards(analysis), calls, ...rest];
  const whole =
    !analysis &&
    element("p", {}, link(addressOf([skill]), `Versions, causes and advice for all of ${fullName(skill)}`));
  const versions = analysis?.versions ? [versionsCard(analysis), versionFactsCard(analysis)] : [];
  return [whole, ...versions, whyCards(analysis), calls, days, ...rest];
}

const titled = (title, ...children) => element("hgroup", {}, element("h1", { tabIndex: -1 }, title), ...children);
const filtered = () => data.filters.length > 0 && `filtered: ${data.filters.join(", ")}`;

function sessionFacts(calls, session) {
  const [who, project, branch] = ["who", "project", "branch"].map((field) => namesIn(calls, field).join(", "));
  return data.titles[session]
    ? [who, project, branch, labels.session[session]]
    : [who, project, data.standInTitles[session]];
}

function heading(calls, steps, details) {
  const [step, days] = [steps.at(-1), daysIn(calls)];
  const facts = [
    days.length > 1 ? `${days[0]} to ${days.at(-1)}` : days[0],
    ...(details ? sessionFacts(calls, sessionAt(steps)) : [counted(codesIn(calls, "session").length, "session")]),
    steps.some(([field]) => field === "status") && !details && "subagent calls only",
    steps.some(isSearch) && !details && "the totals count what matches",
    filtered(),
  ];
  return titled(
    step ? fullName(step) : "What was spent",
    element("p", { className: "hint" }, ...joined(facts)),
    ...(details
      ? [resumeHint(details)]
      : ambiguities(steps).map((words) => element("p", { className: "marks" }, words))),
    searchEverywhere(steps),
  );
}

const searchEverywhere = (steps) =>
  steps.length > 1 &&
  isSearch(steps.at(-1)) &&
  element("p", {}, link(addressOf(steps.slice(-1)), "Search the whole page"));

function nothing(steps) {
  if (!allCalls.length) return [titled("Nothing to show", hint(filtered())), ...data.notes.overview.map(note)];
  if (isSearch(steps.at(-1)) && callsAt(steps.slice(0, -1)).length) {
    const words = `No title, description, skill, branch or id here matches “${steps.at(-1)[1]}”.`;
    return [titled("Nothing found", hint(filtered())), element("p", {}, words), searchEverywhere(steps)];
  }
  const wanted = `Nothing on this page has ${steps.map(stepName).join(" and ")}. `;
  const why = "The page may have been written again, from another log or with other filters.";
  return [titled("Not on this page", hint(filtered())), element("p", {}, wanted, why)];
}

/** `details` are there for a session. */
function viewAt(steps, details) {
  const chosen = callsAt(steps);
  if (!chosen.length) return { cards: nothing(steps), notes: [] };
  const shownSteps = details ? steps.slice(-1) : steps;
  const calls = details ? callsAt(shownSteps) : chosen;
  const total = sumsOf(calls);
  const cards = details
    ? [sessionCard(calls, steps.slice(0, -1), details), whyCards(details.analysis)]
    : breakdown(total, steps);
  return {
    cards: [heading(calls, steps, details), totals(total, shownSteps), ...cards],
    notes: notesOn(total, shownSteps),
  };
}

async function show({ isTyping = false, movesFocus = false } = {}) {
  completeAddress();
  const [steps, wanted] = [currentSteps(), location.hash];
  const details = sessionAt(steps) === undefined ? undefined : await detailsOf(sessionAt(steps));
  if (location.hash !== wanted) return;
  takePlaces(steps);
  discardPlots();
  const { cards, notes } = viewAt(steps, details);
  const written = `Written ${data.written}. Days and times are in the writer's zone.`;
  const names = steps.map((step) => data.titles[sessionAt([step])] || stepName(step));
  document.title = [...names.reverse().map(inPlainOrder), "submetrics"].join(" · ");
  document.getElementById("trail").replaceChildren(...trail(steps));
  document.getElementById("view").replaceChildren(...cards.filter(Boolean));
  document.getElementById("notes").replaceChildren(...[...notes, written].filter(Boolean).map(note));
  document.getElementById("skips").replaceChildren(...skipLinks());
  if (!isTyping) fillSearchBox(steps);
  drawPlots();
  restorePlace({ movesFocus });
}

addEventListener("hashchange", () => show({ movesFocus: true })); // the link that had the focus is gone
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => show()); // a canvas does not follow the CSS
show();
