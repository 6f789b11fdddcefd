// What a reader must know before trusting a view's figures. The words are the terminal's.

const incompleteSessions = Object.entries(data.notes.sessions).map(([note, names]) => [note, new Set(names)]);
const worded = (note, values) => data.notes.words[note].replace(/{(\w+)}/g, (_, name) => values[name]);
const sumOf = (column, calls) => calls.reduce((sum, call) => sum + columns[column][call], 0);

/** For each note on work that is not logged, how many of the view's sessions it holds for. */
function lacking(calls, steps) {
  const hasSkill = steps.some(([field]) => field === "skill"); // side requests belong to none
  const concerns = { no_main: isSubagent, gaps: () => true, no_side: (call) => isMain(call) && !hasSkill };
  return incompleteSessions.flatMap(([note, names]) => {
    const codes = names.size ? codesIn(calls.filter(concerns[note]), "session") : [];
    const { length } = codes.filter((code) => names.has(labels.session[code]));
    return length ? [[note, length]] : [];
  });
}

function notesOn({ calls, subagents, kinds }, steps) {
  if (!steps.length) return data.notes.overview;
  const inexact = new Set(calls.filter((call) => columns.inexact[call]).map(ownerOf)).size;
  const unpriced = grouped(
    calls.filter((call) => columns.unpriced[call]),
    (call) => Boolean(fieldOf("unpriced_model", call)),
  );
  const tokens = (hasModel) => counted(sumOf("unpriced", unpriced.get(hasModel)), "unpriced token");
  const models = () => namesIn(unpriced.get(true), "unpriced_model").sort().slice(0, 5).join(", ");
  const withoutStatus = subagents.filter((call) => fieldOf("status", call) === "unknown").length;
  const denied = sumOf("denied", calls);
  const tooLow = { count: WHOLE.format(inexact), calls: counted(inexact, "call") };
  return [
    inexact && worded(kinds.has("main") ? "inexact_turns" : "inexact", tooLow),
    unpriced.has(true) && worded("unpriced", { tokens: tokens(true), models: models() }),
    unpriced.has(false) && worded("no_model", { tokens: tokens(false) }),
    withoutStatus && worded("no_status", { calls: counted(withoutStatus, "call") }),
    denied && worded("denied", { calls: counted(denied, "further call") }),
    ...lacking(calls, steps).map(([note, count]) => worded(note, { sessions: counted(count, "session") })),
    ...data.notes.everyView,
  ];
}
