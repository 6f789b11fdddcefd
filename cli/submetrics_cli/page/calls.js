// The calls, and sums over them. A call is its row number in the columns that data.py writes.

const data = JSON.parse(document.getElementById("data").textContent);
const { columns, labels } = data;
const allCalls = Array.from(columns.family.keys());
const KINDS = { main: "Main", subagent: "Subagents", side: "Side" };
const SPLIT_FIELDS = ["day", "model", "skill", "project", "branch", "pr"]; // a call counts under each that it spent on
const owners = new Map(Object.entries(data.pieces).flatMap(([call, rows]) => rows.map((row) => [row, Number(call)])));

const labelOf = (field, code) => labels[field][code] || `(no ${field})`;
const fieldOf = (field, call) => labels[field][columns[field][call]];
const isSubagent = (call) => fieldOf("kind", call) === "subagent";
const isMain = (call) => fieldOf("kind", call) === "main";
const familyOf = (call) => allCalls.slice(call, call + columns.family[call]);
const ownerOf = (row) => owners.get(row) ?? row;
const rowsFor = (field, calls) =>
  SPLIT_FIELDS.includes(field) ? calls.flatMap((call) => data.pieces[call] ?? call) : calls;

/** The call itself in place of its pieces, where all of them are there. */
function rejoined(rows) {
  const here = new Set(rows.filter((row) => owners.has(row)));
  const isWhole = (call) => data.pieces[call]?.every((piece) => here.has(piece));
  return here.size ? [...new Set(rows.map((row) => (isWhole(ownerOf(row)) ? ownerOf(row) : row)))] : rows;
}

/** The same rule as the ledger's `Cost`: the cost is null, not zero, when nothing has a price. */
function costOf(calls) {
  let [cost, lost, tokens, unpriced, inexact, priceless] = [0, 0, 0, 0, 0, false];
  for (const call of calls) {
    const dollars = columns.cost[call] ?? 0;
    const sum = cost + dollars;
    lost += Math.max(cost, dollars) - sum + Math.min(cost, dollars); // so that half a cent rounds as after `fsum`
    cost = sum;
    priceless ||= columns.cost[call] === null;
    tokens += columns.tokens[call];
    unpriced += columns.unpriced[call];
    inexact += columns.inexact[call];
  }
  return { cost: cost || !(unpriced || priceless) ? cost + lost : null, tokens, unpriced, inexact };
}

/** With the cost of each kind, and the subagents' calls, each once however many pieces it has here. */
function sumsOf(calls) {
  const byKind = grouped(calls, (call) => fieldOf("kind", call));
  const subagents = [...new Set((byKind.get("subagent") ?? []).map(ownerOf))];
  return {
    calls,
    subagents,
    ...costOf(calls),
    kinds: new Map(Array.from(byKind, ([kind, own]) => [kind, costOf(own)])),
  };
}

function grouped(calls, keyOf) {
  const groups = new Map();
  for (const call of calls) {
    const key = keyOf(call);
    if (groups.has(key)) groups.get(key).push(call);
    else groups.set(key, [call]);
  }
  return groups;
}

/** One row of sums for each label of the field, the most expensive first. */
function summarise(calls, field) {
  const groups = grouped(rowsFor(field, calls), (call) => columns[field][call]);
  const rows = Array.from(groups, ([code, group]) => ({ code, ...sumsOf(group) }));
  return rows.sort((one, other) => other.cost - one.cost || other.tokens - one.tokens);
}

const codesIn = (calls, field) => [...new Set(rowsFor(field, calls).map((call) => columns[field][call]))];
const namesIn = (calls, field) =>
  codesIn(calls, field)
    .map((code) => labels[field][code])
    .filter(Boolean);
const daysIn = (calls) => namesIn(calls, "day").sort();
const firstStart = (calls) => calls.reduce((first, call) => Math.min(first, columns.started[call]), Infinity);
/** When each of its parts ran. */
const spansOf = (call) => data.spans[call] ?? [[columns.started[call], columns.started[call] + columns.seconds[call]]];

/** For each stretch of the main conversation, the turn that it is a part of. */
const turns = new Map();
for (const call of allCalls.filter(isMain)) {
  if (!turns.has(call)) for (const member of familyOf(call)) turns.set(member, call);
}
