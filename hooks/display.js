// What Claude Code shows of us with no request: /submetrics, and a subagent's skill on its row.
// It also stores a subscription's limits, which no other hook is told.
// Every figure comes from a program, and logging does not depend on this module.

const RETRY_MS = 1000; // a subagent's first response is written a little after it arrives
const TRIES = 3;
const NEWS_MS = 30_000;
const facts = new Map(); // by subagent
let newsShown = "";
let limitsSeen = "";
let since = `${Date.now()}`; // a change in how the session pays shows late, and holds from this time
let storing = Promise.resolve();

async function submetrics($, ...words) {
  const run = (program) => $.process.run([program, ...words], { env: { COLUMNS: "100" } });
  return run(`${$.plugin.root}/bin/submetrics`).catch(() => run("submetrics"));
}

async function python($, script, words) {
  return (await $.process.run(["/bin/sh", `${$.plugin.root}/hooks/python.sh`, script, ...words])).stdout;
}

async function client($, verb, ...words) {
  return python($, "display.py", [verb, await $.session.id(), ...words]);
}

async function storeLimits($, rateLimits) {
  const [limits, now, id] = [JSON.stringify(rateLimits ?? []), `${Date.now()}`, await $.session.id()];
  if (id + limits !== limitsSeen) {
    const words = [id, since, now, limits];
    storing = storing.then(() => python($, "sample.py", words)).catch(() => {});
    limitsSeen = id + limits;
    if (rateLimits?.length) since = now;
  }
  await storing;
}

async function costs($) {
  await client($, "catch-up");
  const id = await $.session.id();
  const [session, why] = await Promise.all([submetrics($, "session", id), submetrics($, "why", "--session", id, "-n", "8")]);
  const running = (await $.agent.list()).filter((agent) => agent.status === "running").length;
  if (session.stderr.includes("no session starts with")) return "Nothing of this session is logged yet.";
  const text = session.exitCode ? session.stderr : [...new Set([session.stdout, why.stdout])].join("\n");
  return `\n\`\`\`\n${text}\`\`\`${running ? `\nSubagents that still run (${running}) are not in these figures.` : ""}`;
}

async function factsOf($, agent) {
  for (let tries = 1; ; tries++) {
    const found = JSON.parse(await client($, "row", agent));
    if (found.is_sure || tries === TRIES) return found;
    await $.clock.sleep(RETRY_MS);
  }
}

async function showBudgetNews($, path) {
  const news = await $.fs.read(path).catch(() => newsShown);
  if (news !== newsShown) $.ui.toast((newsShown = news), { timeoutMs: NEWS_MS });
}

export function register(on) {
  on("session.start", async ($, event, next) => {
    await $.command.register({ name: "submetrics", description: "This session's costs, and their causes" });
    return next(event);
  });

  on("session.measure", async ($, event, next) => {
    await storeLimits($, event.rateLimits);
    return next(event);
  });

  // The budget is asked next, and must know of the response that wants this subagent.
  on("tool.call", { tool: "Agent" }, async ($, event, next) => {
    await storeLimits($, (await $.session.usage()).rateLimits);
    return next(event);
  });

  on("command.run", { command: "submetrics" }, async ($) => {
    const text = await costs($).catch(() => "This needs the `submetrics` command. See the plugin's README.");
    return { text, isTextDisplayOnly: true };
  });

  on("ui.render", { component: "AgentRow" }, async ($, event, next) => {
    const { id, label, status, tokenCount } = event.props;
    if (status === "running" && tokenCount && !facts.has(id))
      facts.set(
        id,
        factsOf($, id).catch(() => ({})),
      );
    const { skill, news } = (await facts.get(id)) ?? {};
    if (news) await showBudgetNews($, news);
    if (!skill || label.startsWith(`[${skill}]`)) return next(event);
    return next({ ...event, props: { ...event.props, label: `[${skill}] ${label}` } });
  });
}
