# Every target sets up .venv first. Python 3.11 or newer and make are enough.
PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
SNAKEMAKE := $(BIN)/python -m snakemake
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile

.PHONY: demo paper test test-system test-slurm lint format schema

demo: .venv/installed
	$(SNAKEMAKE) --cores $(CORES) --configfile config/demo.yaml $(ARGS)

paper: .venv/installed
	$(SNAKEMAKE) --cores $(CORES) $(ARGS)

test: .venv/installed-dev
	$(PYTEST) $(ARGS)

test-system: .venv/installed-dev
	$(PYTEST) -m system $(ARGS)

test-slurm: .venv/installed-dev
	tests/system/with-slurm.sh $(BIN)/python -m pytest -m slurm $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(SNAKEMAKE) --lint

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow

schema: .venv/installed
	$(BIN)/python -m spade_eval.workflow.schema > workflow/schemas/config.schema.json

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev,slurm]'
	touch $@
