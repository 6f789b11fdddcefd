# Starts the hook with SUBMETRICS_BUDGET naming the config that sets a limit. Without such a config it starts nothing,
# unless its argument is `always`. This runs before every tool use, so it uses only the shell's own commands.

log=${SUBMETRICS_LOG:-${CLAUDE_CONFIG_DIR:-$HOME/.claude}/subagent-metrics.jsonl}
case $log in "~/"*) log=$HOME/${log#"~/"} ;; esac

# The first of these that exists, as in the ledger's config.py.
own=${XDG_CONFIG_HOME:-$HOME/.config}/submetrics/config.toml
[ -e "$own" ] || own="$HOME/Library/Application Support/submetrics/config.toml"

SUBMETRICS_BUDGET=
# The last is a link to the file that the daemon reads, whose environment may differ from Claude Code's.
for config in "$own" "$log.d/config.toml"; do
  [ -f "$config" ] && [ -r "$config" ] || continue
  while read -r line || [ -n "$line" ]; do
    case ${line%%#*} in *session_usd* | *session_calls* | *call_usd* | *day_usd* | *run_usd* | *_percent*)
      SUBMETRICS_BUDGET=$config
      break 2
      ;;
    esac
  done <"$config"
done

[ -n "$SUBMETRICS_BUDGET" ] || [ "$1" = always ] || exit 0
export SUBMETRICS_BUDGET
set -- hook.py
. "${0%/*}/python.sh"
