// The tiles at the top of each view.

const kindsIn = (sums) => (sums.kinds.size > 1 ? Object.keys(KINDS).filter((kind) => sums.kinds.has(kind)) : []);

/** Each count leads to what it counts. `countOf` says how many calls or turns some rows are. */
function statuses(field, rows, countOf, steps) {
  const groups = grouped(rows, (row) => fieldOf("status", row));
  const told = (status, words) => {
    if (!groups.has(status)) return null;
    const text = span(`status ${status}`, `${WHOLE.format(countOf(groups.get(status)))} ${words}`);
    return steps.some(isStatusStep) ? text : link(addressOf([...steps, [field, status]]), text);
  };
  const failed = told("failed", "failed") ?? (!groups.has("unknown") && "0 failed");
  return [failed, told("interrupted", "interrupted"), told("unknown", "of unknown status")];
}

function costDetails(sums, steps) {
  const ofKind = (kind) => {
    const own = sums.kinds.get(kind);
    const hasShare = kind === "main" && own.cost !== null && sums.cost > 0 && !sums.unpriced;
    return `${KINDS[kind].toLowerCase()} ${markedCost(own)}${hasShare ? ` (${percent(own.cost / sums.cost)})` : ""}`;
  };
  const lacks = new Map(lacking(sums.calls, steps));
  return [
    ...(kindsIn(sums).length ? kindsIn(sums).map(ofKind) : [`${KINDS[[...sums.kinds.keys()][0]].toLowerCase()} only`]),
    sums.unpriced > 0 && `leaves out ${compact(sums.unpriced)} unpriced tokens`,
    lacks.has("no_main") && span("marks", `no main conversation in ${counted(lacks.get("no_main"), "session")}`),
    lacks.has("gaps") && span("marks", `lines missing in ${counted(lacks.get("gaps"), "session")}`),
  ];
}

function totals(sums, steps) {
  const tile = (id, name, value, details) =>
    element(
      "div",
      { id, className: "card" },
      element("dt", {}, name),
      element("dd", { className: "value" }, value),
      element("dd", { className: "hint" }, ...joined(details.map((each) => each && span("whole", each)))),
    );
  const [denied, stretches] = [sumOf("denied", sums.calls), sums.calls.filter(isMain)];
  const turnsIn = (rows) => new Set(rows.map((row) => turns.get(ownerOf(row)))).size;
  const ofCalls = [...statuses("status", sums.subagents, (rows) => rows.length, steps), denied && `${denied} denied`];
  return element(
    "dl",
    { className: "totals" },
    tile("cost", "Cost at API list prices", costFigure(sums), costDetails(sums, steps)),
    stretches.length > 0 &&
      tile("turns", "Turns", WHOLE.format(turnsIn(stretches)), statuses("turns", stretches, turnsIn, steps)),
    tile("count", "Subagent calls", WHOLE.format(sums.subagents.length), ofCalls),
    tile("tokens", "Tokens", tokenFigure(sums), [sums.tokens && WHOLE.format(sums.tokens) + tokenMarks(sums)]),
  );
}
