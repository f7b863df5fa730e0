PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install --quiet --constraint constraints.txt --editable
PYTEST ?= pytest
SEEDS ?= 1-2000
ON_ALL_CORES = --numprocesses=logical --maxprocesses=8 --dist=worksteal
SLOW_TESTS = tests/browser tests/processes tests/simulation \
  tests/releases/test_upgrade.py tests/releases/test_release_3.py tests/review/test_simulated_month.py
ON_POSTGRESQL = tests/processes tests/releases $(wildcard tests/overview/*search*.py) \
  tests/simulation tests/common/test_planner_statistics.py
# The tests of single sign-on need Node.js, and are skipped without it.
PROVIDER = $(if $(shell command -v npm),tests/provider/node_modules)
# The tests start the command over a hundred times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo check test simulate format translations lint benchmarks

run: $(VENV)/.run
	$(BIN)/bankocr serve $(ARGS)

demo: $(VENV)/.run
	$(BIN)/bankocr demo $(ARGS)

check: $(VENV)/.dev $(PROVIDER)
	$(BIN)/ruff check
	$(BIN)/python -m $(PYTEST) -q $(ON_ALL_CORES) $(addprefix --ignore=,$(SLOW_TESTS)) $(ARGS)

test: $(VENV)/.dev $(PROVIDER)
	$(BIN)/pytest $(ON_ALL_CORES) $(ARGS)
	$(BIN)/python -m tests.postgres $(ON_ALL_CORES) -m database $(ON_POSTGRESQL) $(ARGS)

# SEEDS=7-7 replays one history.
simulate: $(VENV)/.dev
	$(BIN)/pytest -q $(ON_ALL_CORES) tests/simulation --seeds=$(SEEDS) $(ARGS)

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only --select I
	$(BIN)/ruff format
	$(BIN)/djhtml --tabwidth 2 templates

# It needs gettext. The compiled catalogues are committed, so that no user does.
translations: $(VENV)/.dev
	$(BIN)/python -m tests.catalogues

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/djhtml --tabwidth 2 --check templates
	@! grep -rnE '.{121}' templates || { echo 'These template lines are over 120 characters.'; exit 1; }
	BANKOCR_DATA_DIR=.mypy_cache/desk $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmarks: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

tests/provider/node_modules: tests/provider/package-lock.json
	npm ci --silent --prefix tests/provider
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "bankocr needs Python 3.11 to 3.14. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[postgres,dev]'
	touch $@ $(VENV)/.run
