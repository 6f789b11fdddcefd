// Which cards each view has, and drawing it whenever the address changes.

function nameField(field, before = () => null, after = () => null) {
  const link = ({ code }) =>
    element(
      "a",
      { href: addressBelow(field, code), title: labelOf(field, code) },
      before(code),
      shortLabel(field, code),
    );
  return {
    title: field[0].toUpperCase() + field.slice(1),
    kind: "name",
    value: (row) => labels[field][row.code],
    cell: (row) => element("div", {}, link(row), after(row)),
  };
}

function sumsTable(id, rows, total, leading, options = {}) {
  const fields = [
    ...leading,
    { title: "Calls", value: (row) => row.count, cell: (row) => WHOLE.format(row.count) },
    { title: "Tokens", kind: "marked wide", value: (row) => row.tokens, cell: tokenFigure },
    { title: "Cost", kind: "marked", value: (row) => row.cost, cell: costFigure },
    { title: "Share", kind: "wide", value: (row) => row.cost, cell: (row) => shareBar(row, total) },
  ];
  return table({ id, fields, rows, sortBy: "Cost", ...options });
}

function sessionsCard(total, steps) {
  const rows = summarise(total.calls, "session").map((row) => ({
    ...row,
    started: firstStart(row.calls),
    project: codesIn(row.calls, "project")
      .map((code) => labelOf("project", code))
      .join(", "),
  }));
  const leading = [
    nameField("session", undefined, (row) => span("hint narrow", `${row.project} · ${dateAndTime(row.started)}`)),
    { title: "Project", kind: "name wide", value: (row) => row.project, cell: (row) => span("clipped", row.project) },
    { title: "First call", kind: "text wide", value: (row) => row.started, cell: (row) => dateAndTime(row.started) },
  ];
  const scope = steps.length > 0 && `Each row counts only the calls of ${steps.map(stepName).join(", ")}.`;
  return card("sessions", "Sessions", hint(scope), sumsTable("sessions", rows, total, leading));
}

const KIND_NAMES = { main: "Main conversation", subagent: "Subagents", side: "Side requests" };

function kindsCard(total) {
  const rows = summarise(total.calls, "kind");
  const name = (row) => KIND_NAMES[labels.kind[row.code]];
  const leading = [{ title: "Kind", kind: "name", value: name, cell: name }];
  return rows.length > 1 && card("kinds", "By kind", sumsTable("kinds", rows, total, leading));
}

/** The cards of any view above a session. A field that a step has fixed would have one row, so it gets no card. */
function breakdown(total, steps) {
  const isOpen = (field) => !steps.some(([fixed]) => fixed === field);
  const skillRows = summarise(total.calls, "skill");
  const colours = coloursOf(skillRows);
  const by = (field, rows, options) =>
    sumsTable(
      field,
      rows,
      total,
      [nameField(field, (code) => field === "skill" && swatch(colours.get(code)))],
      options,
    );
  const [days, drawChart] = isOpen("day")
    ? chartCard(total, skillRows, colours, by("day", summarise(total.calls, "day"), { sortBy: "Day" }))
    : [];
  const pair = element(
    "div",
    { className: "pair" },
    isOpen("skill") && card("skills", "By skill", by("skill", skillRows)),
    isOpen("project") && card("projects", "By project", by("project", summarise(total.calls, "project"))),
  );
  return { cards: [days, pair, sessionsCard(total, steps)], drawChart };
}

function heading(calls, steps) {
  const step = steps.at(-1);
  const days = daysIn(calls);
  const facts = [
    step?.[0] === "session" &&
      codesIn(calls, "project")
        .map((code) => labelOf("project", code))
        .join(", "),
    days.length > 1 ? `${days[0]} to ${days.at(-1)}` : days[0],
    step?.[0] !== "session" && counted(codesIn(calls, "session").length, "session"),
    data.filters.length > 0 && `filtered: ${data.filters.join(", ")}`,
  ];
  return element(
    "hgroup",
    {},
    element("h1", { tabIndex: -1 }, step ? labelOf(...step) : "What was spent"),
    hint(facts.filter(Boolean).join(" · ")),
  );
}

function show() {
  const steps = currentSteps();
  const inSession = steps.at(-1)?.[0] === "session";
  const calls = callsAt(inSession ? steps.slice(-1) : steps);
  if (!calls.length) return location.replace(addressOf([]));
  const total = sumsOf(calls);
  const { cards, drawChart } = inSession ? { cards: [callsCard(calls, steps.slice(0, -1))] } : breakdown(total, steps);
  discardChart();
  document.title = [...steps.map(stepName).reverse(), "submetrics"].join(" · ");
  document.getElementById("trail").replaceChildren(...trail(steps));
  document.getElementById("view").replaceChildren(heading(calls, steps), totals(total), ...[kindsCard(total), ...cards].filter(Boolean));
  drawChart?.();
}

const notes = [...data.notes, `Written ${data.written}. Days and times are in the writer's zone.`];
document.getElementById("notes").append(...notes.map(hint));
addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  document.querySelector("h1").focus({ preventScroll: true }); // the link that had the focus is gone
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show); // a canvas does not follow the CSS
show();
