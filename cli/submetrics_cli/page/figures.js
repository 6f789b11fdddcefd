// Numbers and times as text.

const WHOLE = new Intl.NumberFormat("en-US");
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const PERCENT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0, roundingMode: "halfEven" });
const DOLLARS = [2, 3, 4].map(
  (minimumFractionDigits) =>
    new Intl.NumberFormat("en-US", {
      style: "currency",
      currency: "USD",
      roundingMode: "halfEven",
      minimumFractionDigits,
    }),
);

/** To the same digit as the ledger's `Cost`, so that the page and the terminal never seem to disagree. */
function dollars({ cost, unpriced }) {
  if (cost === null) return unpriced ? "unpriced" : "unknown";
  if (cost > 0 && cost < 0.0001) return "<$0.0001";
  // Python rounds the exact binary value. Given a number, Intl would round its shortest spelling.
  return DOLLARS[cost >= 0.1 || !cost ? 0 : cost >= 0.01 ? 1 : 2].format(cost.toFixed(40));
}

const compact = (number) => COMPACT.format(number).replace("K", "k");
const tokenMarks = (sums) => (sums.tokens && sums.inexact ? "*" : "");
const costMarks = (sums) => (sums.cost === null ? "" : (sums.inexact ? "*" : "") + (sums.unpriced ? "+" : ""));
const markedCost = (sums) => dollars(sums) + costMarks(sums);
const tokenCount = (sums) => (sums.inexact && !sums.tokens ? "unknown" : compact(sums.tokens));
const counted = (number, noun) => `${WHOLE.format(number)} ${noun}${number === 1 ? "" : "s"}`;

const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : PERCENT.format((share * 100).toFixed(40)) + "%");

function duration(seconds) {
  const whole = Math.round(seconds);
  const padded = (number) => String(Math.floor(number)).padStart(2, "0");
  if (!seconds) return "–";
  if (whole < 10) return `${seconds.toFixed(1)}s`;
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${padded(whole % 60)}s`;
  return `${Math.floor(whole / 3600)}h ${padded((whole % 3600) / 60)}m`;
}

/** The seconds are those of the writer's wall clock already, so no zone applies. */
const dateAndTime = (seconds) => new Date(seconds * 1000).toJSON()?.slice(0, 16).replace("T", " ") ?? "–";
