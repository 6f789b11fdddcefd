// Causes, advice and verdicts. The ledger has worked them out and worded them, and this only lays them out.

const analyses = { skill: new Map(data.analyses.skill), session: new Map(data.analyses.session) };

/** There is one for the whole page, for each whole skill and for each session. */
function analysisAt(steps) {
  const [field, name] = steps.at(-1) ?? [];
  if (!field) return data.analyses.all;
  return field === "session" || steps.length === 1 ? analyses[field]?.get(name) : undefined;
}

const verdictText = (verdict, text = verdict) => span(`verdict ${verdict.replaceAll(" ", "-")}`, text);

function lastVerdict(skill) {
  const latest = analyses.skill.get(skill)?.latest;
  return latest?.Verdict ? verdictText(latest.Verdict, `${latest.Change} ${latest.Verdict}`) : "";
}

/** A row of these tables has the terminal's cells, by their headers. */
const cellField = (title, kind) => ({ title, kind, cell: (row) => row[title] });

function causesCard({ causes }) {
  const name = (row) => element("div", { className: "wraps" }, row.Cause, hint(row["What it is"]));
  const fields = [
    { title: "Cause", kind: "name", cell: name },
    cellField("Tokens", "wide"),
    cellField("Cost"),
    ...(causes[0]?.["Per run"] ? [cellField("Per run", "wide")] : []),
    { title: "Share", kind: "wide", cell: (row) => shareBar(row.Share) },
  ];
  return (
    causes.length > 0 &&
    card("causes", "Why it costs that", table({ id: "causes", fields, rows: causes, pageSize: 10 }))
  );
}

function adviceCard({ advice, lastWord }) {
  const finding = ([headline, evidence, edit]) =>
    element(
      "article",
      {},
      element("h3", {}, headline),
      element("p", {}, ...withCode(evidence)),
      element("p", {}, ...withCode(edit)),
    );
  return advice && card("advice", "What to change", ...advice.map(finding), hint(lastWord));
}

const whyCards = (analysis) =>
  analysis && element("div", { className: "pair" }, causesCard(analysis), adviceCard(analysis));

function versionsCard({ versions, remarks }) {
  const fields = [
    cellField("Version", "name"),
    cellField("Runs", "wide"),
    cellField("Finished", "wide"),
    cellField("Per run"),
    ...["Change", "95% interval"].map((title) => cellField(title, "wide")),
    { title: "Verdict", cell: (row) => verdictText(row.Verdict) },
  ];
  return card(
    "versions",
    "Did the edit help?",
    hint("Each point is a run, and each line a version's cost per run. A hollow point is a run that did not finish."),
    plot("The cost of each run, by version. A table follows.", (css) => runsChart(versions, css)),
    table({ id: "versions", fields, rows: versions.map((version) => version.cells), pageSize: 100 }),
    ...remarks.map(note),
  );
}

/** A version's runs spread from left to right in the order in which they ran. */
function runsChart(versions, css) {
  const SPREAD = 0.6;
  const runs = versions.flatMap(({ runs }, place) =>
    runs.map(([y, session, finished], index) => ({
      x: place + ((index + 0.5) / runs.length - 0.5) * SPREAD,
      y,
      session,
      finished,
    })),
  );
  const levels = versions.flatMap(({ perRun: y }, place) =>
    [-1, 1].map((side) => ({ x: place + side * 0.35, y })).concat({ x: place + 0.5, y: null }),
  );
  const pointsOf = (finished) => ({
    data: runs.filter((run) => run.finished === finished && run.y !== null),
    borderColor: css("--series-1"),
    backgroundColor: finished ? css("--series-1") : "transparent",
    pointRadius: runs.length > 300 ? 2 : 4,
    clip: false,
  });
  const line = {
    data: levels,
    showLine: true,
    pointRadius: 0,
    pointHitRadius: 0,
    borderColor: css("--text"),
    borderWidth: 2,
    order: -1,
  };
  const runAt = ([hit], chart) => hit && chart.data.datasets[hit.datasetIndex].data[hit.index];
  return {
    type: "scatter",
    data: { datasets: [pointsOf(true), pointsOf(false), line] },
    options: {
      ...leadsTo((hits, chart) => runAt(hits, chart)?.session && addressBelow("session", runAt(hits, chart).session)),
      scales: {
        x: {
          min: -0.5,
          max: versions.length - 0.5,
          grid: { display: false },
          afterBuildTicks: (axis) => (axis.ticks = versions.map((_, value) => ({ value }))),
          ticks: { callback: (place) => versions[place]?.label.slice(0, 12) },
        },
        y: dollarAxis(css),
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          callbacks: {
            label: ({ raw }) =>
              `${dollars({ cost: raw.y })} ${raw.session ? `in ${stepName(["session", raw.session])}` : "per run"}`,
          },
        },
      },
    },
  };
}
