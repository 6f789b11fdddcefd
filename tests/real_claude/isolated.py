"""Run inside a new network namespace: hand a loopback socket to the test, then become the command."""

import os
import socket
import subprocess
import sys

channel, *command = sys.argv[1:]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
with socket.create_server(("127.0.0.1", 0), backlog=256) as listener, socket.socket(fileno=int(channel)) as test:
    socket.send_fds(test, [b"listener"], [listener.fileno()])
    os.environ["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}"
os.execv(command[0], command)
