name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04 # it still offers Python 3.9
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: | # the last is the default; the hook is also tested under the first
            3.9
            3.11
      - name: Allow the network namespace that the tests of Claude Code run in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make demo .venv/installed-dev
      - run: .venv/bin/pytest -n 2 tests/test_{macos,daemon,budget,recovery,backfill,statusline}.py
      - name: The real launchd runs the daemon
        run: |
          .venv/bin/submetrics service install
          .venv/bin/submetrics top --once
          .venv/bin/submetrics service uninstall
