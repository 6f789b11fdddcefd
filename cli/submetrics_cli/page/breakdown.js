// Tables of sums: by skill, by session and by the other fields.

const SMALL_CARDS = {
  project: "projects",
  person: "people",
  branch: "branches",
  pr: "prs",
  model: "models",
  type: "types",
};

const PATH_FIELDS = ["project", "branch", "pr"];

function nameField(field, before = () => null) {
  const cell = ({ code }) => {
    const label = labels[field][code] || (field === "skill" ? labelOf(field, code) : NONE); // as in the legend
    const text = field === "session" ? shortId(label) : label;
    const name = PATH_FIELDS.includes(field) ? pathName(text) : span("clamped", before(code), text);
    return element("a", { href: addressBelow(...stepTo(field, code)), title: inPlainOrder(label) }, name);
  };
  return { title: capitalised(field), kind: "name", value: (row) => labels[field][row.code] || null, cell };
}

/** A small table has room for either the kinds or the tokens. */
function sumsTable(id, rows, total, leading, { isSmall = false, sortBy = "-Cost" } = {}) {
  const kinds = kindsIn(total).map((kind) => ({
    title: KINDS[kind],
    kind: "marked wide",
    value: (row) => row.kinds.get(kind)?.cost ?? null,
    cell: (row) => costFigure(row.kinds.get(kind)),
  }));
  const isRoomy = !isSmall || !kinds.length;
  const share = (row) => (row.cost === null || !total.cost ? null : row.cost / total.cost);
  const calls = (row) => row.subagents.length;
  const fields = [
    ...leading,
    { title: "Calls", kind: id === "sessions" ? "wide" : "", value: calls, cell: (row) => WHOLE.format(calls(row)) },
    isRoomy && { title: "Tokens", kind: "marked wide", value: (row) => row.tokens, cell: tokenFigure },
    ...kinds,
    { title: "Cost", kind: "marked", value: (row) => row.cost, cell: costFigure },
    isRoomy && { title: "Share", kind: "wide", value: share, cell: (row) => shareBar(share(row)) },
  ];
  return table({ id, fields: fields.filter(Boolean), rows, sortBy });
}

function skillsCard(total, rows, colours) {
  const name = nameField("skill", (code) => swatch(colours.get(code)));
  const edit = { title: "Last edit", kind: "text wide", cell: (row) => lastVerdict(labels.skill[row.code]) };
  const hasEdits = !currentSteps().length && rows.some(edit.cell); // a verdict is about all of a skill's runs
  return card("skills", "By skill", sumsTable("skills", rows, total, hasEdits ? [name, edit] : [name]));
}

/** A search finds whole sessions, as `sessions --search` does. */
function sessionsCard(total, steps) {
  const [others, codes] = [steps.filter((step) => !isSearch(step)), new Set(codesIn(total.calls, "session"))];
  const isSearched = others.length < steps.length;
  const whole = isSearched ? sumsOf(callsAt(others).filter((call) => codes.has(columns.session[call]))) : total;
  const rows = summarise(whole.calls, "session").map((row) => ({ ...row, started: firstStart(row.calls) }));
  const names = (field) => {
    const value = (row) => (row[field] ??= namesIn(row.calls, field).join(", "));
    return { title: capitalised(field), kind: "name wide", value, cell: (row) => pathName(value(row)) };
  };
  const titleOf = ({ code }) => data.titles[code] || data.standInTitles[code] || null;
  const titleCell = (row) => {
    const href = addressBelow(...stepTo("session", row.code));
    const text = span(data.titles[row.code] ? "clamped" : "clamped hint", titleOf(row));
    return titleOf(row) && element("a", { href, tabIndex: -1 }, text); // the keyboard has the link beside it
  };
  const leading = [
    nameField("session"),
    rows.some(titleOf) && { title: "Title", kind: "name title", value: titleOf, cell: titleCell },
    namesIn(whole.calls, "who").length > 0 && names("who"),
    names("project"),
    { title: "Started", kind: "text wide", value: (row) => row.started, cell: (row) => dateAndTime(row.started) },
  ];
  const scope = [
    isSearched && "Each of these has a match, and its row counts its other work too.",
    others.length > 0 && `Each row counts only the work of ${others.map(stepName).join(", ")}.`,
  ];
  const figures = sumsTable("sessions", rows, whole, leading, { isSmall: true });
  return card("sessions", "Sessions", hint(scope.filter(Boolean).join(" ")), figures);
}

/** A field that nothing here has gets no card. */
function smallCards(total, isOpen) {
  const cards = Object.entries(SMALL_CARDS)
    .filter(([field]) => isOpen(field) && namesIn(total.calls, field).length)
    .map(([field, id]) => {
      const rows = summarise(total.calls, field);
      const title = `By ${field === "pr" ? "pull request" : field}`;
      return card(id, title, sumsTable(id, rows, total, [nameField(field)], { isSmall: true }));
    });
  return element("div", { className: "pair" }, ...cards);
}
