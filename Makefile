PYTHON ?= python3
BIN = .venv/bin
OUTSIDE = tests/real_claude tests/test_page.py tests/test_otlp.py

.PHONY: demo test test-all bench clean

demo: .venv/installed
	@$(BIN)/submetrics demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 $(PYTEST_FLAGS) $(addprefix --ignore=,$(OUTSIDE))

test-all: test
	$(BIN)/pytest -n 2 $(PYTEST_FLAGS) $(OUTSIDE)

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
