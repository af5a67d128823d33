PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt

# Of the thousands of installed modules, only those that get imported are compiled, once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel-check

demo: .venv/installed
	$(BIN)/softdebias demo

# Idle OpenMP threads must sleep, or they take the cores from the other worker.
test: lint
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

wheel-check: .venv/installed-dev
	bash tests/check_install.sh $(BIN)/python

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@
