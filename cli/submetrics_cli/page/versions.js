// A skill's versions: their runs, verdicts, dates and models.

function versionsCard({ versions, remarks }) {
  const top = topOfChart(versions);
  const above = costsOf(versions).filter((cost) => cost > top);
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
    above.length > 0 &&
      hint(`▲ marks ${counted(above.length, "run")} above the chart, at up to ${dollars({ cost: above.at(-1) })}.`),
    versions.some(({ perRun }) => perRun > top) &&
      hint("A dashed line lies above the chart too. The table has its cost."),
    plot("The cost of each run, by version. A table follows.", (css) => runsChart(versions, top, css)),
    table({ id: "versions", fields, rows: versions.map((version) => version.cells), pageSize: 100 }),
    ...remarks.map(note),
  );
}

function versionFactsCard({ facts }) {
  const fields = [
    cellField("Version", "name"),
    cellField("First run", "text"),
    ...["Main", "Subagents", "Time", "Context"].map((title) => cellField(title, "wide")),
    { title: "Models", kind: "name wide", cell: (row) => span("wraps", row.Models) },
  ];
  const meaning = "Main and Subagents split the cost per run. Time and Context are medians.";
  const figures = table({ id: "facts", fields, rows: facts, pageSize: 100 });
  return facts.length > 0 && card("facts", "Each version", hint(meaning), figures);
}

/** From the cheapest up. */
const costsOf = (versions) =>
  versions
    .flatMap(({ runs }) => runs.map(([cost]) => cost))
    .filter((cost) => cost !== null)
    .sort((one, other) => one - other);

/** A few expensive runs would flatten the rest, so the chart may end below them. Infinity if it need not. */
function topOfChart(versions) {
  const quantile = (costs, share) => costs[Math.floor((costs.length - 1) * share)] ?? 0;
  const [costs, each] = [costsOf(versions), versions.map((version) => costsOf([version]))];
  const usual = Math.max(
    quantile(costs, 0.75),
    ...each.filter((own) => own.length > 2).map((own) => quantile(own, 0.75)),
  );
  if (!usual || costs.at(-1) <= 4 * usual) return Infinity;
  const lines = versions.map(({ perRun }) => perRun).filter((cost) => cost <= 4 * usual);
  return (
    1.15 *
    Math.max(
      costs.findLast((cost) => cost <= 3 * usual),
      ...lines,
    )
  );
}

/** A version's runs spread from left to right in the order in which they ran. */
function runsChart(versions, top, css) {
  const SPREAD = 0.6;
  const runs = versions.flatMap(({ runs }, place) =>
    runs.map(([cost, session, finished], index) => ({
      x: place + ((index + 0.5) / runs.length - 0.5) * SPREAD,
      y: cost && Math.min(cost, top),
      cost,
      session,
      finished,
    })),
  );
  const levels = versions.flatMap(({ perRun: cost }, place) =>
    [-1, 1]
      .map((side) => ({ x: place + side * 0.35, y: cost && Math.min(cost, top), cost }))
      .concat({ x: place + 0.5, y: null }),
  );
  const pointsOf = (finished) => ({
    data: runs.filter((run) => run.finished === finished && run.y !== null),
    borderColor: css("--series-1"),
    backgroundColor: finished ? css("--series-1") : "transparent",
    pointStyle: ({ raw }) => (raw?.cost > top ? "triangle" : "circle"),
    pointRadius: ({ raw }) => (raw?.cost > top ? 7 : runs.length > 300 ? 2 : 4),
    clip: false,
  });
  const line = {
    data: levels,
    showLine: true,
    pointRadius: 0,
    pointHitRadius: 0,
    borderColor: css("--text"),
    borderWidth: 2,
    segment: { borderDash: ({ p0DataIndex }) => (levels[p0DataIndex].cost > top ? [4, 4] : []) },
    clip: false,
    order: -1,
  };
  const runAt = ([hit], chart) => hit && chart.data.datasets[hit.datasetIndex].data[hit.index];
  return {
    type: "scatter",
    data: { datasets: [pointsOf(true), pointsOf(false), line] },
    options: {
      layout: { padding: { top: 8 } },
      ...leadsTo((hits, chart) => runAt(hits, chart)?.session && addressBelow("session", runAt(hits, chart).session)),
      scales: {
        x: {
          min: -0.5,
          max: versions.length - 0.5,
          grid: { display: false },
          afterBuildTicks: (axis) => (axis.ticks = versions.map((_, value) => ({ value }))),
          ticks: { callback: (place) => cut(versions[place]?.label ?? "", 12) },
        },
        y: dollarAxis(css, top),
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          callbacks: {
            label: ({ raw }) =>
              `${dollars({ cost: raw.cost })} ${raw.session ? `in ${stepName(["session", raw.session])}` : "per run"}`,
          },
        },
      },
    },
  };
}
