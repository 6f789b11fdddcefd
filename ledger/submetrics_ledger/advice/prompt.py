"""What need not be in the prompt: parts of the opening that were never used, and very large results."""

import json
from collections.abc import Iterator

from submetrics_collector.log.breakdown import BEYOND, EARLIER, LIMITS, OPENING, THOUSAND

from ..breakdowns import WHAT_IF
from ..charges import Cause, Charge, Charges, shown
from ..words import counted, in_dollars
from .finding import Finding, Habits

MOST_NAMED = 5
TOOL_SETTINGS = {  # for each key of LIMITS: what it is, its unit, its setting, and whether that is a variable
    "Read": ("Read", "tokens", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS", True),
    "mcp": ("MCP tools", "tokens", "MAX_MCP_OUTPUT_TOKENS", True),
    "Bash": ("Bash", "characters", "bashOutputMaxChars", False),
}


def on_a_thousand(charges: Charges) -> str | None:
    dollars = charges.get(Cause(WHAT_IF, THOUSAND), Charge()).dollars
    return f"Each 1,000 tokens of the opening cost {in_dollars(dollars)}." if dollars else None


def large_opening(charges: Charges, habits: Habits) -> Iterator[Finding]:
    causes = dict(shown(charges, is_of_one_skill=False))
    tools = [str(cause.name) for cause in causes if cause.cause == "tool"]
    servers = {
        name: charge.dollars
        for cause, charge in causes.items()
        if cause.cause == OPENING and (name := (cause.name or "").partition("mcp:")[2])
        if name not in habits.used_servers and not any(tool.startswith(f"mcp__{name}__") for tool in tools)
        if habits.servers is None or name in habits.servers
    }
    listing = causes.get(Cause(OPENING, "skills"), Charge()).dollars * sum(habits.unused_skills.values())
    unused, edits = [], []
    if servers:
        names, dollars = list(servers)[:MOST_NAMED], in_dollars(sum(servers.values()))
        more = ", …" * (len(servers) > MOST_NAMED)
        unused.append(f"{counted(len(servers), 'MCP server')} ({', '.join(names)}{more}) cost {dollars}")
        edits.append(f"Turn a server off in /mcp, or run `claude mcp remove {names[0]}`.")
    if listing:
        largest = sorted(habits.unused_skills, key=lambda name: -habits.unused_skills[name])[:MOST_NAMED]
        overrides = json.dumps(dict.fromkeys(largest, "off"), ensure_ascii=False)
        unused.append(f"listing {counted(len(habits.unused_skills), 'skill')} cost {in_dollars(listing)}")
        edits.append(f'Start with `"skillOverrides": {overrides}` in Claude Code\'s settings.json.')
    evidence = f"Some of the opening was never used: {', and '.join(unused)}. "
    if is_ceiling := bool(listing) and habits.is_listing_full:
        evidence += "The list of skills is full, so the first ones that you hide only make room for others. "
    evidence += on_a_thousand(charges) or ""
    edit = " ".join((*edits, "`submetrics why --opening` lists every part."))
    saving = sum(servers.values()) + listing
    yield Finding("large opening", saving, "at most" if is_ceiling else "exact", evidence.strip(), edit)


def heavy_tool(charges: Charges, habits: Habits, skill: str | None) -> Iterator[Finding]:
    for tool, (name, unit, setting, is_variable) in TOOL_SETTINGS.items():
        limit, chosen = LIMITS[tool], habits.variable(setting) if is_variable else str(habits.settings.get(setting))
        if chosen.isdecimal() and int(chosen) <= limit:
            continue
        labels = [BEYOND + tool, *[EARLIER + BEYOND + tool] * (not skill)]
        dollars = sum(charges.get(Cause(WHAT_IF, label), Charge()).dollars for label in labels)
        line = f'`"{setting}": "{limit}"` under `env`' if is_variable else f'`"{setting}": {limit}`'
        yield Finding(
            "heavy tool",
            dollars,
            "at most",
            f"What a limit of {limit:,} {unit} would cut from the results of {name} cost {in_dollars(dollars)}, as "
            "each later request pays for it again. The model may ask for the rest.",
            f"Set {line} in Claude Code's settings.json. `submetrics why --tool {tool}` lists what cost most.",
        )
