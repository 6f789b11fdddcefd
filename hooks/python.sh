# Becomes Python, running the script beside this one that its first argument names.
# `setup` notes an interpreter that works. The one on the PATH may be too old, or be Apple's stub.

python=
[ -r "${0%/*}/interpreter" ] && IFS= read -r python <"${0%/*}/interpreter"
[ -x "$python" ] || python=python3
script=${0%/*}/$1
shift
exec "$python" -I -S "$script" "$@"
