import subprocess

import pytest

from rig import need

from .claude import Claude


@pytest.fixture
def claude(rig):
    need("unshare", "ip", "git", "/usr/bin/python3")
    if subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        pytest.skip("this machine does not allow a network namespace")
    return Claude(rig)
