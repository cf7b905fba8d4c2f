PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed
DEV_INSTALLED := .venv/.dev-installed
PRESETS := $(basename $(notdir $(wildcard deap_hpo/experiments/presets/*.toml)))

ifneq ($(wildcard ../shared/data),)
export DEAP_HPO_DATA ?= $(abspath ../shared/data)
endif

.PHONY: run test test-slow test-all lint $(PRESETS)

run: digits

# One target a preset: `make omniglot-ga ARGS="--time 5m"`.
$(PRESETS): $(INSTALLED)
	$(BIN)/deap-hpo run $@ $(ARGS)

test: $(DEV_INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 4 -m "not slow" $(ARGS)

test-slow: $(DEV_INSTALLED)
	$(BIN)/pytest -m slow $(ARGS)

test-all: test test-slow

lint: $(DEV_INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(INSTALLED): setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(DEV_INSTALLED): setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(INSTALLED)
