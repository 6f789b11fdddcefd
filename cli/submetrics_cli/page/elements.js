// Small pieces of the page. A string only ever becomes a text node, so nothing from a log can be markup.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean).flatMap((child) => (typeof child === "string" ? inOrder(child) : child)));
  return node;
}

const RIGHT_TO_LEFT = "[\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc]";
const STARTS_RIGHT_TO_LEFT = new RegExp(`^\\P{L}*${RIGHT_TO_LEFT}`, "u");
const RIGHT_TO_LEFT_PHRASE = new RegExp(`(${RIGHT_TO_LEFT}(?:[^,;:()·›“”]*${RIGHT_TO_LEFT})?)`, "u");

/** In a line that runs left to right, Arabic or Hebrew on both sides of a Latin word would change places. */
function inOrder(text) {
  const pieces = STARTS_RIGHT_TO_LEFT.test(text) ? ["", text] : text.split(RIGHT_TO_LEFT_PHRASE);
  const isolated = (textContent) => Object.assign(document.createElement("bdi"), { textContent });
  return pieces.map((piece, index) => (index % 2 ? isolated(piece) : piece)).filter(Boolean);
}

/** The same, for where there are no elements: a canvas, a tooltip or the window's title. */
const inPlainOrder = (text) =>
  inOrder(text)
    .map((piece) => (typeof piece === "string" ? piece : `\u2067${piece.textContent}\u2069`))
    .join("");

const cut = (text, most) => inPlainOrder([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

/** A path that is too long loses its middle, and keeps its last name. */
function pathName(path) {
  const at = path.lastIndexOf("/");
  return at > 0 ? span("path", span("", path.slice(0, at)), span("", path.slice(at))) : span("clamped", path);
}

const span = (className, ...children) => element("span", { className }, ...children);
const link = (href, ...children) => element("a", { href }, ...children);
const hint = (text) => text && element("p", { className: "hint" }, text);
const withCode = (text) => text.split("`").map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
const note = (text) => element("p", { className: "hint" }, ...withCode(text));
const card = (id, title, ...children) =>
  element("section", { id, className: "card" }, element("h2", { tabIndex: -1 }, title), ...children);
const capitalised = (word) => (word === "pr" ? "PR" : word[0].toUpperCase() + word.slice(1));
const joined = (pieces) => pieces.filter(Boolean).flatMap((piece, index) => (index ? [" · ", piece] : [piece]));

/** Something to open, which is open again when the reader comes back. The address may spell its key otherwise. */
function openable(key, title, children, isKey = (each) => each === key) {
  const others = () =>
    address()
      .getAll("open")
      .filter((each) => !isKey(each));
  const summary = element("summary", {}, title);
  const node = element("details", { open: address().getAll("open").some(isKey) }, summary, ...children);
  summary.dataset.key = key;
  summary.onclick = () => remember("open", ...others(), ...(node.open ? [] : [key]));
  return node;
}

function figure(text, marks, title = "") {
  const className = text === "unpriced" || text === "unknown" ? "figure absent" : "figure";
  return element("span", { className, title }, text, span("marks", marks));
}

function costFigure(sums) {
  if (!sums) return figure("–", "");
  const title = sums.unpriced ? `Leaves out ${counted(sums.unpriced, "unpriced token")}` : "";
  return figure(dollars(sums), costMarks(sums), title);
}

const tokenFigure = (sums) =>
  figure(tokenCount(sums), tokenMarks(sums), sums.tokens ? counted(sums.tokens, "token") : "");

function shareBar(share) {
  if (share === null) return "";
  const fill = span("fill");
  fill.style.width = `${share * 100}%`;
  return span("share", span("bar", fill), span("percent", percent(share)));
}
