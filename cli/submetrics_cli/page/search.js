// The search box, and what it finds. The rule is that of the ledger's search.py.

const [SHORT_ID, LEAST_OF_AN_ID] = [8, 4];
const TYPING_MS = 150;
const folded = (text) => text.normalize().toLowerCase();
const searchBox = document.getElementById("search");

function found(calls, search) {
  const words = folded(search).split(/\s+/).filter(Boolean);
  return words.reduce((rows, word) => rows.filter(hasWord(word)), rowsFor("skill", calls));
}

function hasWord(word) {
  const within = (texts) => texts.map((text) => folded(text).includes(word));
  const starts = (id) => word.length >= LEAST_OF_AN_ID && id.toLowerCase().startsWith(word);
  const startsCall = (id) => starts(id.slice(id.lastIndexOf("-") + 1)) || (word.length >= SHORT_ID && starts(id));
  const [title, description, skill, branch] = [data.titles, labels.description, labels.skill, labels.branch].map(
    within,
  );
  return (row) =>
    title[columns.session[row]] ||
    (description[columns.description[row]] && isSubagent(row)) || // "turn 3" is not in the log
    skill[columns.skill[row]] ||
    branch[columns.branch[row]] ||
    starts(fieldOf("session", row)) ||
    startsCall(columns.id[ownerOf(row)]);
}

const isSearch = ([field]) => field === "search";

/** The steps that a search looks within. */
function stepsSearched(steps) {
  const at = steps.findIndex(isSearch);
  return at < 0 ? steps : steps.slice(0, at);
}

function fillSearchBox(steps) {
  searchBox.value = steps.find(isSearch)?.[1] ?? "";
  searchBox.placeholder = stepsSearched(steps).length ? "Search this view" : "Search titles, calls, skills, ids…";
}

/** Back leaves a search in one go, however often its text has changed. */
function search() {
  const [steps, text] = [currentSteps(), searchBox.value.trim()];
  if (text === (steps.find(isSearch)?.[1] ?? "")) return;
  const within = stepsSearched(steps);
  const next = text ? addressOf([...within, ["search", text]]) : addressAsLeft(within);
  history[steps.length && isSearch(steps.at(-1)) ? "replaceState" : "pushState"](null, "", next);
  show({ isTyping: true });
}

let typing;
searchBox.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
};
searchBox.onkeydown = ({ key, isComposing }) => {
  if (key !== "Enter" || isComposing) return;
  search();
  document.querySelector("h1").focus(); // on to the results, which also closes a phone's keyboard
};
