// A table that sorts and pages. Only one page of rows is ever in the document.

const collator = new Intl.Collator("en", { numeric: true });
const tableStates = new Map(); // so that the way back finds each table as it was left

/** What has no value, such as an unpriced cost, comes last in either direction. */
function comparing(valueOf, descending) {
  return (left, right) => {
    const [one, other] = [valueOf(left), valueOf(right)];
    if (one === null || other === null) return (one === null) - (other === null);
    const order = typeof one === "string" ? collator.compare(one, other) : one - other;
    return descending ? -order : order;
  };
}

/**
 * A field is { title, value(row), cell(row), kind }, and without `value` it does not sort. Its kind is a list of
 * classes: `name` takes the spare width, `text` is aligned left, and `wide` is left out on a phone.
 */
function table({ id, fields, rows, sortBy, descending = true, pageSize = 12, arrange, rowClass }) {
  const key = `${location.hash} ${id}`;
  if (!tableStates.has(key)) tableStates.set(key, { sortBy, descending, page: 0 });
  const state = tableStates.get(key);
  const pages = Math.ceil(rows.length / pageSize);
  const body = element("tbody", {});
  const range = element("span", { ariaLive: "polite" });
  const turns = [
    ["First", () => 0],
    ["Previous", () => Math.max(0, state.page - 1)],
    ["Next", () => Math.min(pages - 1, state.page + 1)],
    ["Last", () => pages - 1],
  ].map(([title, target]) => ({ target, button: element("button", { onclick: () => turnTo(target()) }, title) }));
  const heads = fields.map((field) => {
    const title = field.value ? element("button", { onclick: () => choose(field) }, field.title) : field.title;
    return element("th", { scope: "col", className: field.kind ?? "" }, title);
  });
  let sorted;

  function choose(field) {
    state.descending = state.sortBy === field.title ? !state.descending : !/name|text/.test(field.kind ?? "");
    state.sortBy = field.title;
    sort();
    turnTo(0);
  }

  function sort() {
    const index = fields.findIndex((field) => field.title === state.sortBy);
    const compare = comparing(fields[index].value, state.descending);
    sorted = arrange ? arrange(compare) : [...rows].sort(compare);
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[index].setAttribute("aria-sort", state.descending ? "descending" : "ascending");
  }

  function turnTo(page) {
    state.page = page;
    const first = page * pageSize;
    const shown = sorted.slice(first, first + pageSize);
    body.replaceChildren(...shown.map(tableRow));
    range.textContent = `${WHOLE.format(first + 1)}–${WHOLE.format(first + shown.length)} of ${WHOLE.format(rows.length)}`;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    for (const { button, target } of turns) button.setAttribute("aria-disabled", target() === page);
  }

  function tableRow(row) {
    const cells = fields.map((field) => element("td", { className: field.kind ?? "" }, field.cell(row)));
    return element("tr", { className: rowClass?.(row) ?? "" }, ...cells);
  }

  sort();
  turnTo(state.page);
  return element(
    "div",
    { className: "table" },
    element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body),
    pages > 1 && element("div", { className: "pager" }, range, ...turns.map(({ button }) => button)),
  );
}
