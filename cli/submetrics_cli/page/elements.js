// Small pieces of the page. A string only ever becomes a text node, so nothing from a log can be markup.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const span = (className, ...children) => element("span", { className }, ...children);
const hint = (text) => text && element("p", { className: "hint" }, text);
const card = (id, title, ...children) =>
  element("section", { id, className: "card" }, element("h2", {}, title), ...children);

function figure(text, marks, title = "") {
  const className = text === "unpriced" || text === "unknown" ? "figure absent" : "figure";
  return element("span", { className, title }, text, span("marks", marks));
}

function costFigure(sums) {
  const title = sums.unpriced ? `Leaves out ${counted(sums.unpriced, "unpriced token")}` : "";
  return figure(dollars(sums), costMarks(sums), title);
}

const tokenFigure = (sums) =>
  figure(tokenCount(sums), tokenMarks(sums), sums.tokens ? counted(sums.tokens, "token") : "");

function shareBar(sums, total) {
  if (sums.cost === null || !total.cost) return "";
  const share = sums.cost / total.cost;
  const fill = span("fill");
  fill.style.width = `${share * 100}%`;
  return span("share", span("bar", fill), span("percent", percent(share)));
}

function totals(sums) {
  const tile = (id, name, value, detail) =>
    element(
      "div",
      { id, className: "card" },
      element("dt", {}, name),
      element("dd", { className: "value" }, value),
      element("dd", { className: "hint" }, detail),
    );
  const count = (field) => codesIn(sums.calls, field).filter((code) => labels[field][code]).length;
  const price = sums.unpriced ? `leaves out ${compact(sums.unpriced)} unpriced tokens` : "at API list prices";
  return element(
    "dl",
    { className: "totals" },
    tile("cost", "Cost", costFigure(sums), price),
    tile("count", "Calls", WHOLE.format(sums.count), `${WHOLE.format(sums.failures)} failed`),
    tile("tokens", "Tokens", tokenFigure(sums), sums.tokens ? WHOLE.format(sums.tokens) + tokenMarks(sums) : ""),
    tile("breadth", "Skills", WHOLE.format(count("skill")), `in ${counted(count("project"), "project")}`),
  );
}
