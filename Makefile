# Each target sets up what it needs in $(VENV). Only Python 3.10 or later has to be there; with GCC
# or Clang, the native engine is built too.
PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
BIN := $(VENV)/bin
NATIVE := native/CMakeLists.txt $(wildcard native/python/* native/src/*)

.PHONY: demo test lint benchmark

# Show a compiler's error, where a plain install would go on without the native engine.
test lint benchmark: export STSNN_STRICT_BUILD = 1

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

# The extension lies in the checkout, so its stamp does too. A failed build must leave no old one.
build/.sources: pyproject.toml $(NATIVE)
	@rm -f stsnn/_native.*
	@mkdir -p build && touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.library: build/.sources | $(BIN)/pip
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable .
	@touch $@

$(VENV)/.extra-%: build/.sources | $(BIN)/pip
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[$*]"
	@touch $(VENV)/.library $@
