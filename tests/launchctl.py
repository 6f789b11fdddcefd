"""A stand-in for `launchctl`, with its exit codes. It starts an agent's real program in a bare environment."""

import os
import plistlib
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

state = Path.home() / "launchd"
state.mkdir(exist_ok=True)
verb, target, *rest = sys.argv[1:]
if target.startswith("gui/") and (Path.home() / "over-ssh").exists():
    sys.exit(125)
if verb == "bootstrap":
    agent = plistlib.loads(Path(rest[0]).read_bytes())
    target += f"/{agent['Label']}"
loaded, stopping = (state / f"{target.replace('/', '-')}.{kind}" for kind in ("pid", "stopping"))

if verb == "bootstrap":
    if loaded.exists() or stopping.exists() or Path(rest[0]).stat().st_mode & 0o022:
        stopping.unlink(missing_ok=True)
        sys.exit(5)
    environment = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", **agent["EnvironmentVariables"]}
    with open(agent["StandardErrorPath"], "ab") as errors:
        started = subprocess.Popen(
            agent["ProgramArguments"], env=environment, cwd="/", stdout=errors, stderr=errors, start_new_session=True
        )
    loaded.write_text(str(started.pid))
elif verb != "enable" and not loaded.exists():
    sys.exit(113 if verb == "print" else 3)
elif verb == "bootout":
    with suppress(ProcessLookupError):
        os.kill(int(loaded.read_text()), signal.SIGKILL)
    loaded.rename(stopping)
    sys.exit(36)
