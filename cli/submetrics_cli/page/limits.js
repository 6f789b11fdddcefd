// A subscription's limits over time.

function limitsCard() {
  const sampled = (kind) => data.limits.filter((window) => window.kind === kind);
  const peak = Math.max(...sampled("five_hour").map(({ levels }) => levels.at(-1)[1]), 0);
  const ranOut = data.limits.filter(({ levels }) => levels.at(-1)[1] >= 100).length;
  const facts = `${counted(sampled("five_hour").length, "five-hour window")}, with a peak of ${peak}%.`;
  const line = (kind, label, colour) => ({
    label,
    // A gap after each window keeps it apart from the next.
    data: sampled(kind).flatMap(({ levels, end }) =>
      [...levels, [end, levels.at(-1)[1]], [end, null]].map(([x, y]) => ({ x, y })),
    ),
    showLine: true,
    stepped: "before",
    pointRadius: 0,
    pointHitRadius: 6,
    borderColor: colour,
    backgroundColor: colour,
  });
  const configure = (css) => ({
    type: "scatter",
    data: {
      datasets: [line("five_hour", "Five hours", css("--series-1")), line("seven_day", "Week", css("--series-2"))],
    },
    options: {
      scales: {
        x: { grid: { display: false }, ticks: { maxTicksLimit: 4, callback: dateAndTime } },
        y: { min: 0, suggestedMax: 100, grid: { color: css("--line") }, ticks: { callback: (used) => `${used}%` } },
      },
      plugins: { tooltip: { callbacks: { label: ({ raw }) => `${raw.y}% at ${dateAndTime(raw.x)}` } } },
    },
  });
  return (
    data.limits.length > 0 &&
    card(
      "limits",
      "Subscription limits",
      note(`${facts} ${counted(ranOut, "window")} ran out. \`submetrics limits\` says what used them.`),
      plot(`How much of each limit was used over time. ${facts}`, configure),
    )
  );
}
