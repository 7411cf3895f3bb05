# Every target builds .venv first. Overrides go in ARGS: make sweep-ngce-order ARGS="seed=0"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SWEEPS := $(patsubst multirun/%.yaml,sweep-%,$(wildcard multirun/*.yaml))

.PHONY: run install test lint bench results $(SWEEPS)

run: install
	$(BIN)/python -m src.train $(ARGS)

install: $(VENV)/.installed

test: install
	$(BIN)/python -m pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

results: install
	$(BIN)/python -m benchmarks.results $(ARGS)

$(SWEEPS): sweep-%: install
	$(BIN)/python -m src.train multirun=$* $(ARGS)

$(VENV)/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
