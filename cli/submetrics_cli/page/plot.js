// What the charts share.

const plots = new Map(); // for each canvas of the view, what gives its configuration

/** It is drawn by `drawPlots`, once it is in the document and has a size. */
function plot(ariaLabel, configure) {
  const canvas = element("canvas", { role: "img", ariaLabel });
  plots.set(canvas, configure);
  return element("div", { className: "plot" }, canvas);
}

function drawPlots() {
  const style = getComputedStyle(document.body);
  const css = (name) => style.getPropertyValue(name);
  Object.assign(Chart.defaults, { color: css("--muted"), animation: false, maintainAspectRatio: false });
  Chart.defaults.font.family = style.fontFamily;
  for (const [canvas, configure] of plots) new Chart(canvas, configure(css));
}

function discardPlots() {
  for (const canvas of plots.keys()) Chart.getChart(canvas)?.destroy();
  plots.clear();
}

const dollarAxis = (css, top = Infinity) => ({
  beginAtZero: true,
  max: top < Infinity ? top : undefined,
  grid: { color: css("--line") },
  border: { display: false },
  ticks: { maxTicksLimit: 6, callback: (cost) => (cost === top ? null : dollars({ cost })) },
});

/** A tap is the only way to a tooltip on a phone, so only a mouse follows the address under it. */
const leadsTo = (addressAt) => ({
  onHover: (_, hits, chart) => (chart.canvas.style.cursor = addressAt(hits, chart) ? "pointer" : ""),
  onClick: (event, hits, chart) => {
    if (event.native.pointerType !== "touch" && addressAt(hits, chart)) location.hash = addressAt(hits, chart);
  },
});
