PYTHON ?= python3
BIN = .venv/bin
OUTSIDE = tests/real_claude tests/test_page.py tests/test_otlp.py

.PHONY: demo test test-all test-lowest bench clean

demo: .venv/installed
	@$(BIN)/submetrics demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 $(PYTEST_FLAGS) $(addprefix --ignore=,$(OUTSIDE))

test-all: test
	$(BIN)/pytest -n 2 $(PYTEST_FLAGS) $(OUTSIDE)

# The lowest version of each dependency that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear .tools/lowest
	$(PYTHON) -c 'import tomllib; own = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	  print(*own["dependencies"], *own["optional-dependencies"]["otlp"], sep="\n")' \
	  | sed 's/>=/==/' > .tools/lowest/bounds.txt
	.tools/lowest/bin/python -m pip install --quiet --constraint .tools/lowest/bounds.txt '.[otlp]'
	env -i HOME="$(CURDIR)/.tools/lowest" .tools/lowest/bin/submetrics demo > .tools/lowest/demo.txt
	.tools/lowest/bin/python -c 'import submetrics_cli.otlp.backend, submetrics_cli.experiment.conducting'
	grep -q cheaper .tools/lowest/demo.txt

bench: .venv/installed-dev
	-test -d .tools/node_modules || npm install --silent --prefix .tools ccusage@20.0.24
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf .venv .tools .hypothesis .mypy_cache .pytest_cache .ruff_cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
