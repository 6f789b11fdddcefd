// Causes, advice and the latest verdicts. The ledger has worked them out and worded them, and this only lays them out.

const skillAnalyses = new Map(data.analyses.skill);

/** There is one for the whole page, and one for each whole skill. A session's is among its details. */
function analysisAt(steps) {
  if (!steps.length) return data.analyses.all;
  return steps.length === 1 && steps[0][0] === "skill" ? skillAnalyses.get(labelIn(steps[0])) : undefined;
}

const verdictText = (verdict, text = verdict) => span(`verdict ${verdict.replaceAll(" ", "-")}`, text);

function lastVerdict(skill) {
  const latest = skillAnalyses.get(skill)?.latest;
  return latest?.Verdict ? verdictText(latest.Verdict, `${latest.Change} ${latest.Verdict}`) : "";
}

/** A row of these tables has the terminal's cells, by their headers. */
const cellField = (title, kind) => ({ title, kind, cell: (row) => row[title] });

function causesCard({ causes, onCauses }) {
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
    card(
      "causes",
      "Why it costs that",
      table({ id: "causes", fields, rows: causes, pageSize: 10 }),
      onCauses && note(onCauses),
    )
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
