// Cost over time, stacked by skill.

const DAY_MS = 86_400_000;
const MOST_DAYS = 400; // beyond this, a day's bar would be too thin to see
const COLOURS = Array.from({ length: 8 }, (_, index) => `--series-${index + 1}`);
const topSkills = (rows) =>
  rows
    .filter((row) => row.cost && labels.skill[row.code])
    .slice(0, COLOURS.length)
    .map((row) => row.code);
const topOverall = topSkills(summarise(allCalls, "skill"));

/** The CSS variable of each skill that is drawn on its own. The most expensive keep their colours from view to view. */
function coloursOf(skillRows) {
  const shown = topSkills(skillRows);
  const free = COLOURS.filter((_, index) => !shown.includes(topOverall[index]));
  const colours = new Map(shown.map((code) => [code, COLOURS[topOverall.indexOf(code)] ?? free.shift()]));
  for (const { code } of skillRows) if (!labels.skill[code]) colours.set(code, "--no-skill");
  return colours;
}

function swatch(colour = "--other") {
  const node = span("swatch");
  node.style.background = `var(${colour})`;
  return node;
}

/** Every day from the first to the last, those without calls too; or every month, when that would be too many. */
function periodsOf(calls) {
  const days = daysIn(calls);
  const [first, last] = [days[0], days.at(-1)].map((day) => Date.parse(day));
  const monthly = (last - first) / DAY_MS >= MOST_DAYS;
  const cut = (day) => day.slice(0, monthly ? 7 : 10);
  const periods = new Set();
  for (let time = first; time <= last; time += DAY_MS) periods.add(cut(new Date(time).toJSON()));
  const periodOfDay = labels.day.map(cut);
  return {
    monthly,
    periods: [...periods],
    groups: grouped(rowsFor("day", calls), (call) => periodOfDay[columns.day[call]]),
  };
}

function seriesOf(periods, groups, colours, hasOthers) {
  const series = Array.from(colours, ([code, colour]) => ({ code, colour, label: labelOf("skill", code) }));
  if (hasOthers) series.push({ code: -1, colour: "--other", label: "(other skills)" });
  const seriesOfCall = (call) => (colours.has(columns.skill[call]) ? columns.skill[call] : -1);
  const stacks = periods.map((period) => grouped(groups.get(period) ?? [], seriesOfCall));
  return series.map((one) => ({
    ...one,
    sums: stacks.map((stack) => (stack.has(one.code) ? costOf(stack.get(one.code)) : null)),
  }));
}

function daysCard(total, skillRows, colours) {
  const { monthly, periods, groups } = periodsOf(total.calls);
  const title = `Cost by ${monthly ? "month" : "day"}`;
  const days = sumsTable("days", summarise(total.calls, "day"), total, [nameField("day")], { sortBy: "-Day" });
  const figures = openable("days", "Each day as a table", [days]);
  if (!total.cost) return card("days", title, hint("There is no cost to draw."), figures);
  const series = seriesOf(periods, groups, colours, skillRows.length > colours.size);
  const sums = periods.map((period) => (groups.has(period) ? costOf(groups.get(period)) : null));
  const legend = element(
    "ul",
    { className: "legend" },
    ...series.map(({ colour, label }) => element("li", {}, swatch(colour), span("", label))),
    sums.some(isShort) && element("li", {}, span("cross", "+"), span("", "has unpriced usage")),
  );
  const chart = (css) => daysChart({ monthly, periods, series, sums }, css);
  return card("days", title, plot(`${title}, stacked by skill. A table follows.`, chart), legend, figures);
}

const isShort = (sums) => sums !== null && (sums.unpriced > 0 || sums.cost === null);

function daysChart({ monthly, periods, series, sums }, css) {
  const tick = new Intl.DateTimeFormat("en-US", {
    timeZone: "UTC",
    month: "short",
    [monthly ? "year" : "day"]: "numeric",
  });
  const bars = series.map(({ label, colour, sums }) => ({
    label,
    sums,
    data: sums.map((each) => each && (each.cost ?? 0)),
    backgroundColor: css(colour),
    maxBarThickness: 64,
    categoryPercentage: 0.9,
  }));
  // Without its cross, a day of unpriced calls would look like a day of none.
  const crosses = {
    type: "line",
    stack: "crosses",
    order: -1,
    data: sums.map((each) => (isShort(each) ? (each.cost ?? 0) : null)),
    showLine: false,
    clip: false,
    pointStyle: "cross",
    pointRadius: 6,
    pointHoverRadius: 6,
    borderWidth: 2,
    pointBorderWidth: 2,
    borderColor: css("--text"),
  };
  return {
    type: "bar",
    data: { labels: periods, datasets: [...bars, crosses] },
    options: {
      interaction: { mode: "index", intersect: false },
      ...leadsTo(([hit]) => hit && !monthly && sums[hit.index] && addressBelow("day", periods[hit.index])),
      scales: {
        x: {
          stacked: true,
          grid: { display: false },
          border: { color: css("--line") },
          ticks: { maxRotation: 0, autoSkipPadding: 24, callback: (index) => tick.format(Date.parse(periods[index])) },
        },
        y: { stacked: true, ...dollarAxis(css) },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          padding: 10,
          boxPadding: 4,
          filter: (item) => item.dataset.sums?.[item.dataIndex],
          itemSort: (one, other) => other.datasetIndex - one.datasetIndex,
          callbacks: {
            title: ([item]) => item && `${item.label}: ${markedCost(sums[item.dataIndex])}`,
            label: ({ dataset, dataIndex }) => `${cut(dataset.label, 40)}: ${markedCost(dataset.sums[dataIndex])}`,
          },
        },
      },
    },
  };
}
