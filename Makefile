PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint format benchmarks

demo: $(VENV)/.core
	$(BIN)/python examples/splice/run.py

test: $(VENV)/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# REFERENCE is a folder of public data sets: see docs/benchmarks/README.md.
benchmarks: $(VENV)/.bench .venv-peers/.peers
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(AREAS) --write \
		$(if $(REFERENCE),--reference $(REFERENCE))

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# A peer brings interegular but runs without it. Lark would use it, and start more slowly.
$(VENV)/.bench: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[bench]"
	$(BIN)/pip uninstall --quiet --yes interegular
	touch $@

# These two peers need NumPy below 2, so they run in an environment of their own.
.venv-peers/.peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet pyfuzzylite fuzzy-c-means
	touch $@
