// A table that sorts and pages. Only one page of rows is ever in the document.

const collator = new Intl.Collator("en", { numeric: true });
const hasKind = (field, ...kinds) => kinds.some((kind) => field.kind?.split(" ").includes(kind));

/** What has no value, such as an unpriced cost, comes last in either direction. */
function comparing(valueOf, descending) {
  return (left, right) => {
    const [one, other] = [valueOf(left), valueOf(right)];
    if (one === null || other === null) return (one === null) - (other === null);
    const order = typeof one === "string" ? collator.compare(one, other) : one - other;
    return descending ? -order : order;
  };
}

/** On a phone, the columns that do not fit go on a line of their own below the row. */
function tableRows(fields, row, className = "", beneath) {
  const cells = fields.map((field) => element("td", { className: field.kind ?? "" }, field.cell(row)));
  const texts = fields.map((field, index) => [field, cells[index].textContent]);
  const hidden = texts.filter(([field, text]) => hasKind(field, "wide") && text && text !== "–");
  const pieces = joined(hidden.map(([field, text]) => span("whole", `${field.title} `, text)));
  const drawn = fields.filter((field) => hasKind(field, "drawn")).map((field) => field.cell(row));
  const below = element("tr", { className: "narrow" }, element("td", { colSpan: fields.length }, ...pieces, ...drawn));
  const more =
    beneath && element("tr", { className: "beneath" }, element("td", { colSpan: fields.length }, beneath(row)));
  return [element("tr", { className }, ...cells), hidden.length > 0 && below, more];
}

/**
 * A field is { title, value(row), cell(row), kind }, and without `value` it does not sort. Its kind is a list of
 * classes: `name` takes the spare width, `text` is aligned left, and `wide` moves below the row on a phone,
 * as text unless it is `drawn`.
 * `sortBy` is a title, after a minus for descending. `above(row)` can say what a page's first row stands under,
 * and `beneath(row)` can give a row more of the table's width.
 */
function table({ id, fields, rows, sortBy, pageSize = 12, arrange, rowClass, above, beneath, isWanted }) {
  const body = element("tbody", {});
  const heads = fields.map((field) => {
    const title = field.value ? element("button", { onclick: () => choose(field) }, field.title) : field.title;
    return element("th", { scope: "col", className: field.kind ?? "" }, title);
  });
  const pager = pagerFor(rows.length, pageSize, (page) => {
    remember(`${id}.page`, page + 1);
    // If the document got shorter, it could scroll, and take the buttons from under the mouse.
    paged.style.minHeight = `${Math.min(paged.offsetHeight, innerHeight)}px`;
    draw(page);
    if (paged.getBoundingClientRect().top < 0) paged.scrollIntoView();
  });
  const grid = element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body);
  const paged = element("div", {}, rows.length > pageSize && pager.node, element("div", { className: "table" }, grid));
  const menu = sortMenu(fields, reorder);
  const columnOf = (order) => fields.findIndex((field) => field.value && field.title === order?.replace(/^-/, ""));
  let order = columnOf(address().get(`${id}.sort`)) < 0 ? sortBy : address().get(`${id}.sort`);
  let sorted = rows;

  function choose(field) {
    const wasChosen = fields[columnOf(order)] === field;
    reorder(((wasChosen ? order.startsWith("-") : hasKind(field, "name", "text")) ? "" : "-") + field.title);
  }

  function reorder(chosen) {
    order = chosen;
    remember(`${id}.sort`, order);
    remember(`${id}.page`);
    sort();
    draw(0);
  }

  function sort() {
    const [index, descending] = [columnOf(order), order.startsWith("-")];
    const compare = comparing(fields[index].value, descending);
    sorted = arrange ? arrange(compare) : [...rows].sort(compare);
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    menu.value = order;
  }

  function draw(page) {
    const first = pager.show(page) * pageSize;
    const words = first > 0 && above?.(sorted[first]);
    const context = words && element("tr", { className: "context" }, element("td", { colSpan: fields.length }, words));
    const shown = sorted
      .slice(first, first + pageSize)
      .flatMap((row) => tableRows(fields, row, rowClass?.(row), beneath));
    body.replaceChildren(...[context, ...shown].filter(Boolean));
  }

  if (order) sort();
  const pageOfWanted = isWanted ? Math.floor(sorted.findIndex(isWanted) / pageSize) : 0;
  draw(address().has(`${id}.page`) ? parseInt(address().get(`${id}.page`)) - 1 || 0 : pageOfWanted);
  return element(
    "div",
    {},
    order && rows.length > 1 && element("label", { className: "sort" }, "Sort by", menu),
    paged,
  );
}

/** For a narrow window, where most columns have no head to press. */
function sortMenu(fields, onChoice) {
  const options = fields
    .filter((field) => field.value)
    .flatMap(({ title }) => [new Option(`${title} ↓`, `-${title}`), new Option(`${title} ↑`, title)]);
  return element("select", { onchange: ({ target }) => onChoice(target.value) }, ...options);
}

/** It stands above the rows, whose height differs from page to page. `show` takes any number, and returns the nearest page that exists. */
function pagerFor(count, pageSize, onTurn) {
  const last = Math.max(0, Math.ceil(count / pageSize) - 1);
  const within = (page) => Math.min(Math.max(page, 0), last);
  const range = element("span", { ariaLive: "polite" });
  const moves = { First: -Infinity, Previous: -1, Next: 1, Last: Infinity };
  let current = 0;
  const buttons = Object.entries(moves).map(([title, move]) =>
    element("button", { onclick: () => onTurn(within(current + move)) }, title),
  );
  function show(page) {
    current = within(page);
    const [from, to] = [current * pageSize + 1, Math.min(count, (current + 1) * pageSize)].map(WHOLE.format);
    range.textContent = `${from}–${to} of ${WHOLE.format(count)}`;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    for (const button of buttons) button.ariaDisabled = within(current + moves[button.textContent]) === current;
    return current;
  }
  return { node: element("div", { className: "pager" }, range, ...buttons), show };
}
