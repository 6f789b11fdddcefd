// The calls of one session, each under the call that started it.

const DEEPEST_INDENT = 6;

/** data.py puts a call's family straight after it, so each row's parent is the nearest family still open. */
function treeOf(calls) {
  const [roots, open] = [[], []];
  const rows = calls.map((call) => {
    while (open.length && call >= open.at(-1).call + columns.family[open.at(-1).call]) open.pop();
    const row = { call, depth: open.length, children: [], own: sumsOf([call]), family: sumsOf(familyOf(call)) };
    (open.at(-1)?.children ?? roots).push(row);
    open.push(row);
    return row;
  });
  return { rows, roots };
}

/** Sorting moves a call only among its siblings. */
function arranged(roots, compare) {
  const rows = [];
  const stack = [...roots].sort(compare).reverse();
  while (stack.length) {
    const row = stack.pop();
    rows.push(row);
    for (const child of [...row.children].sort(compare).reverse()) stack.push(child);
  }
  return rows;
}

function callName({ call, depth }) {
  const [description, status] = [labelOf("description", columns.description[call]), fieldOf("status", call)];
  const facts = ["skill", "model", "type"].map((field) => fieldOf(field, call)).filter(Boolean);
  const node = element(
    "div",
    { className: depth ? "call child" : "call" },
    element("span", { className: "description", title: description }, description),
    span("hint", status !== "completed" && span("status", status), facts.join(" · ")),
  );
  node.style.setProperty("--depth", Math.min(depth, DEEPEST_INDENT));
  return node;
}

/** `above` are the steps that led here. Their calls stand out, but the tree needs the others too. */
function callsCard(calls, above) {
  const { rows, roots } = treeOf(calls);
  const chosen = new Set(calls.filter((call) => above.every(([field, code]) => columns[field][call] === code)));
  const started = (row) => columns.started[row.call];
  const seconds = (row) => columns.seconds[row.call];
  const fields = [
    { title: "Call", kind: "name", value: (row) => fieldOf("description", row.call), cell: callName },
    { title: "Started", kind: "text wide", value: started, cell: (row) => dateAndTime(started(row)) },
    { title: "Time", kind: "wide", value: (row) => seconds(row) || null, cell: (row) => duration(seconds(row)) },
    { title: "Tokens", kind: "marked wide", value: (row) => row.own.tokens, cell: (row) => tokenFigure(row.own) },
    { title: "Cost", kind: "marked", value: (row) => row.own.cost, cell: (row) => costFigure(row.own) },
  ];
  if (roots.length < rows.length) {
    const cell = (row) => (row.children.length ? costFigure(row.family) : "");
    fields.push({ title: "With children", kind: "marked", value: (row) => row.family.cost, cell });
  }
  const scope =
    chosen.size < calls.length &&
    `The totals cover all ${counted(calls.length, "call")} here. A line at the left marks those of ` +
      `${above.map(stepName).join(", ")}: ${counted(chosen.size, "call")}, ${markedCost(sumsOf([...chosen]))}.`;
  return card(
    "calls",
    "Calls",
    hint(scope),
    table({
      id: "calls",
      fields,
      rows,
      sortBy: "Started",
      descending: false,
      pageSize: 100,
      arrange: (compare) => arranged(roots, compare),
      rowClass: (row) => (scope && [row.call, ...byDay([row.call])].some((call) => chosen.has(call)) ? "chosen" : ""),
    }),
  );
}
