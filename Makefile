# Each target sets up what it needs in $(VENV). Only Python 3.10 or later has to be there.
PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
BIN := $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/.library
	$(BIN)/stsnn score examples/pairs.tsv -o $(VENV)/demo.tsv
	@cat $(VENV)/demo.tsv

test: $(VENV)/.extra-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: $(VENV)/.extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.extra-bench
	$(BIN)/python scripts/benchmark.py

$(VENV)/.library: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable .
	@touch $@

$(VENV)/.extra-%: $(VENV)/.library
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
