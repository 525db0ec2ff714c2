# Every target sets up .venv first. Python 3.11 or newer and make are enough.
PYTHON ?= python3
VENV := .venv
CORES ?= all
PEERS ?= cornac lenskit recbole recpack rectools spark
BIN := $(VENV)/bin
SNAKEMAKE := $(BIN)/python -m snakemake
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo paper test test-fast test-oldest test-numpy1 test-peers test-system test-slurm lint format schema

demo paper: $(VENV)/installed
	$(BIN)/python -m spade_eval $@ --cores $(CORES) $(ARGS)

test: $(VENV)/installed-dev
	$(PYTEST) $(ARGS)

SLOW := checks command edge_cases evaluator examples exclude figures kernels legibility limits
SLOW += outputs read_as_meant recipes release studies user_files
test-fast: $(VENV)/installed-dev
	$(PYTEST) src tests/library $(SLOW:%=--ignore=tests/library/test_%.py) $(ARGS)

# On the lower bounds of pyproject.toml: the tests that lean most on each dependency, and the
# workflow as a module.
OLDEST := config download file_formats formats full_disk implicit_models kernels metrics
OLDEST += objects_as_input publication report uncertainty user_files
test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	sed -nE 's/^    "([a-z0-9-]+)>=([0-9.]+)".*/\1==\2/p' pyproject.toml > .venv-oldest/oldest.txt
	.venv-oldest/bin/python -m pip install --quiet -c .venv-oldest/oldest.txt --editable '.[test]'
	.venv-oldest/bin/python -m pytest -n 2 src $(OLDEST:%=tests/library/test_%.py) tests/workflow/test_module.py $(ARGS)

# Built afresh each time, so that it meets the newest releases.
test-numpy1:
	rm -rf .venv-peers/numpy1
	$(MAKE) test-peer-numpy1

test-peers: $(PEERS:%=test-peer-%)

test-peer-%: .venv-peers/%/installed
	.venv-peers/$*/bin/python -m pytest tests/peers/test_$*.py $(ARGS)

test-system: $(VENV)/installed-dev
	$(PYTEST) -m system $(ARGS)

test-slurm: $(VENV)/installed-dev
	tests/system/with-slurm.sh $(BIN)/python -m pytest -m slurm $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(SNAKEMAKE) --lint

format: $(VENV)/installed-dev
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow

schema: $(VENV)/installed
	$(BIN)/python -m spade_eval.workflow.schema > workflow/schemas/config.schema.json

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev,slurm]'
	touch $@

# The tool first and spade-eval second, as a user would, and without constraints.txt.
.PRECIOUS: .venv-peers/%/installed
.venv-peers/%/installed: tests/peers/requirements/%.txt pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	$(@D)/bin/python -m pip install --quiet --requirement $< --editable . hypothesis pytest
	touch $@
