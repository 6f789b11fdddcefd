// What details.py has packed for each session, and an opened call.

let unpacked = {}; // the latest block

async function detailsOf(session) {
  const { blocks, sessionsABlock } = data.details;
  const number = Math.floor(session / sessionsABlock);
  if (unpacked.number !== number) {
    const bytes = Uint8Array.from(atob(blocks[number]), (character) => character.charCodeAt(0));
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    unpacked = { number, sessions: new Response(stream).json() };
  }
  return (await unpacked.sessions)[session % sessionsABlock];
}

/** The terminal's cells, as a grid that can stand within a table's row. */
function cellGrid(className, titles, rows) {
  const line = (role, cells) =>
    element("div", { role: "row" }, ...cells.map((cell) => element("span", { role }, cell)));
  const lines = [line("columnheader", titles), ...rows.map((row) => line("cell", row))];
  const node = element("div", { className: `cells ${className}`, role: "table" }, ...lines);
  node.style.setProperty("--figures", titles.length - 1);
  return rows.length > 0 && node;
}

function openedCall(call, { facts, causes, parts }) {
  const pairs = [["Id", columns.id[call]], ...Object.entries(facts)].filter(([, value]) => value);
  const ofCause = ([name, meaning, ...figures]) => [span("", name, " ", span("hint", meaning)), ...figures];
  const figures = ["Requests", "Tokens", "Time", "Cost"];
  const ofPart = (part) => [`${part.Part}. ${part.Ended}, ${part.Status}`, ...figures.map((title) => part[title])];
  return element(
    "div",
    { className: "opened" },
    element("dl", {}, ...pairs.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
    causes
      ? cellGrid("causes", ["Cause", "Tokens", "Cost", "Share"], causes.map(ofCause))
      : note(
          "So large a page has causes only for the latest and the most expensive calls. `submetrics call ID` has all.",
        ),
    cellGrid("parts", ["Part", ...figures], parts.map(ofPart)),
  );
}

const resumeHint = ({ resume }) =>
  resume &&
  element(
    "p",
    { id: "resume", className: "hint" },
    "To resume it, run this in its folder: ",
    element("code", {}, resume),
  );
