// Single calls: a session's as a tree with a timeline, and elsewhere the most expensive.

const DEEPEST_INDENT = 6;

/** data.py puts a call's family straight after it, so each row's parent is the nearest family still open. */
function treeOf(calls) {
  const [roots, open] = [[], []];
  const rows = calls.map((call) => {
    while (open.length && call >= open.at(-1).call + columns.family[open.at(-1).call]) open.pop();
    const row = { call, depth: open.length, parent: open.at(-1), children: [], family: costOf(familyOf(call)) };
    (row.parent?.children ?? roots).push(row);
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

const descriptionOf = (call) => labelOf("description", columns.description[call]);

function callFacts(call, ...more) {
  const status = fieldOf("status", call);
  const flag = status !== "completed" && span(`status ${status}`, status === "unknown" ? "status unknown" : status);
  const denied = columns.denied[call] > 0 && span("status interrupted", `${columns.denied[call]} denied`);
  return span(
    "hint clamped",
    ...joined([flag, denied, ...["skill", "model", "type"].map((field) => namesIn([call], field).join(", ")), ...more]),
  );
}

/** Opening it shows the whole description, and beneath the row all that `submetrics call` does. */
function callName(row) {
  const title = span("description clamped", descriptionOf(row.call));
  const opener = openable(keyOfCall(row.call), title, [], (key) => callsCalled(key, [row.call]).length > 0);
  opener.open ||= row.isWanted;
  opener.ontoggle = () => row.beneath.replaceChildren(...(opener.open ? [openedCall(row.call, row.details)] : []));
  row.beneath = element("div", {});
  opener.ontoggle(); // the event would come after the place is restored
  const node = element("div", { className: row.depth ? "call child" : "call" }, opener, callFacts(row.call));
  node.style.setProperty("--depth", Math.min(row.depth, DEEPEST_INDENT));
  return node;
}

function callFields(callOf, name) {
  const column = (key) => (row) => columns[key][callOf(row)];
  const [started, seconds] = [column("started"), column("seconds")];
  const own = (row) => costOf([callOf(row)]);
  return [
    { title: "Call", kind: "name", value: (row) => descriptionOf(callOf(row)), cell: name },
    { title: "Started", kind: "text wide", value: started, cell: (row) => dateAndTime(started(row)) },
    { title: "Time", kind: "wide", value: (row) => seconds(row) || null, cell: (row) => duration(seconds(row)) },
    { title: "Tokens", kind: "marked wide", value: column("tokens"), cell: (row) => tokenFigure(own(row)) },
    { title: "Cost", kind: "marked", value: column("cost"), cell: (row) => costFigure(own(row)) },
  ];
}

function timelineField(calls) {
  const first = firstStart(calls);
  const length = calls.flatMap(spansOf).reduce((longest, [, end]) => Math.max(longest, end - first), 1);
  const stroke = (call, [start, end]) => {
    const node = span(`stroke ${fieldOf("kind", call)}`);
    Object.assign(node.style, {
      left: `${((start - first) / length) * 100}%`,
      width: `${((end - start) / length) * 100}%`,
    });
    return node;
  };
  const cell = ({ call }) => span("timeline", ...spansOf(call).map((each) => stroke(call, each)));
  return { title: `Timeline, ${duration(length)}`, kind: "text wide drawn", cell };
}

/** `steps` are those that led here. Their calls stand out, but the tree needs the others too. */
function sessionCard(calls, steps, details) {
  const { rows, roots } = treeOf(calls);
  const id = address().get("call");
  const wanted = id ? callsCalled(id, calls) : [];
  rows.forEach((row, index) =>
    Object.assign(row, { details: details.calls[index], isWanted: wanted.includes(row.call) }),
  );
  const pieces = steps.reduce(narrowed, calls);
  const chosen = new Set(pieces.map(ownerOf));
  const fields = callFields((row) => row.call, callName);
  if (roots.length < rows.length) {
    const cell = (row) => (row.children.length ? costFigure(row.family) : "");
    fields.push({ title: "With children", kind: "marked wide", value: (row) => row.family.cost, cell });
  }
  const scope =
    chosen.size < calls.length &&
    `The totals cover the whole session. A line at the left marks the work of ${steps.map(stepName).join(", ")}: ` +
      `${markedCost(costOf(pieces))}.`;
  const isWanted = (row) => row.isWanted;
  const ancestry = (row) => (row.parent ? [...ancestry(row.parent), descriptionOf(row.parent.call)] : []);
  const options = {
    rowClass: (row) => `${scope && chosen.has(row.call) ? "chosen" : ""} ${isWanted(row) ? "wanted" : ""}`,
    above: (row) => row.parent && `Continued under ${ancestry(row).join(" › ")}`,
    beneath: (row) => row.beneath,
    arrange: (compare) => arranged(roots, compare),
  };
  fields.push(timelineField(calls));
  return card(
    "calls",
    "Turns and calls",
    hint(id && !wanted.length && `This session has no call ${id}.`),
    hint(wanted.length > 1 && `${counted(wanted.length, "call")} have an id like ${id}.`),
    hint(scope),
    table({ id: "calls", fields, rows, sortBy: "Started", pageSize: 100, isWanted, ...options }),
  );
}

/** `isTheAnswer` if the view is there to list them. */
function callsCard({ calls }, isTheAnswer) {
  const rows = calls.filter((call) => fieldOf("kind", call) !== "side");
  const facts = (call) => callFacts(call, fieldOf("project", call), data.titles[columns.session[call]]);
  const name = (call) =>
    element("div", { className: "call" }, link(addressOfCall(call), span("clamped", descriptionOf(call))), facts(call));
  const fields = callFields((call) => call, name);
  return (
    rows.length > 0 &&
    card(
      "calls",
      isTheAnswer ? "Calls and turns" : "The most expensive calls and turns",
      table({ id: "calls", fields, rows, sortBy: "-Cost", pageSize: isTheAnswer ? 20 : 8 }),
    )
  );
}
