// The calls, and sums over them. A call is its row number in the columns that data.py writes.

const data = JSON.parse(document.getElementById("data").textContent);
const { columns, labels } = data;
const allCalls = Array.from(columns.family.keys());
const SUBAGENT = labels.kind.indexOf("subagent");
const FAILED = labels.status.indexOf("failed");

const labelOf = (field, code) => labels[field][code] || `(no ${field})`;
const fieldOf = (field, call) => labels[field][columns[field][call]];
/** A call that ran on several days gives way to its pieces, one for each. */
const byDay = (calls) => calls.flatMap((call) => data.pieces[call] ?? call);
const familyOf = (call) => allCalls.slice(call, call + columns.family[call]);

/** The same rule as the ledger's `Cost`: the cost is null, not zero, when nothing has a price. */
function sumsOf(calls) {
  let [cost, lost, tokens, unpriced, inexact, count, failures, priceless] = [0, 0, 0, 0, 0, 0, 0, false];
  for (const call of calls) {
    const dollars = columns.cost[call] ?? 0;
    const sum = cost + dollars;
    lost += Math.max(cost, dollars) - sum + Math.min(cost, dollars); // so that half a cent rounds as after `fsum`
    cost = sum;
    priceless ||= columns.cost[call] === null;
    tokens += columns.tokens[call];
    unpriced += columns.unpriced[call];
    inexact += columns.inexact[call];
    count += columns.kind[call] === SUBAGENT; // the other kinds are no calls
    failures += columns.kind[call] === SUBAGENT && columns.status[call] === FAILED;
  }
  cost = cost || !(unpriced || priceless) ? cost + lost : null;
  return { calls, count, cost, tokens, unpriced, inexact, failures };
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

/** One row of sums for each label of the field, dearest first. */
function summarise(calls, field) {
  const codes = columns[field];
  const rows = Array.from(
    grouped(field === "day" ? byDay(calls) : calls, (call) => codes[call]),
    ([code, group]) => ({ code, ...sumsOf(group) }),
  );
  return rows.sort((one, other) => other.cost - one.cost || other.tokens - one.tokens);
}

const codesIn = (calls, field) => [...new Set(calls.map((call) => columns[field][call]))];
const daysIn = (calls) =>
  codesIn(byDay(calls), "day")
    .map((code) => labels.day[code])
    .sort();
const firstStart = (calls) => calls.reduce((first, call) => Math.min(first, columns.started[call]), Infinity);
