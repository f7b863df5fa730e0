PYTHON ?= python3
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: run demo test lint benchmarks

run: .venv/.run
	$(BIN)/bankocr serve $(ARGS)

demo: .venv/.run
	$(BIN)/bankocr demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest $(ARGS)
	$(BIN)/python -m tests.postgres $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	BANKOCR_DATA_DIR=.mypy_cache/desk $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmarks: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bankocr needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[postgres,dev]'
	touch $@ .venv/.run
