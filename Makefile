FITS := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c '$(FITS)' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# Idle OpenMP threads must sleep, or they take the cores from the other worker.
SHARING := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1
IN_PARALLEL := --numprocesses 2 --dist worksteal

# Of the thousands of installed modules, only those that get imported are compiled, once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-external test-lowest lint wheel-check

demo: .venv/installed
	$(BIN)/softdebias demo

test: lint
	$(SHARING) $(BIN)/pytest $(IN_PARALLEL) -m 'not external'

# These start a browser, or download a model.
test-external: .venv/installed-dev
	$(SHARING) $(BIN)/pytest $(IN_PARALLEL) -m external

# With the oldest release of each dependency that pyproject.toml allows. It downloads several GB.
test-lowest: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable '.[parquet]'
	$(BIN)/uv pip install --quiet --python .venv/lowest concept-erasure hypothesis playwright pytest-xdist
	$(SHARING) .venv/lowest/bin/pytest $(IN_PARALLEL)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

wheel-check: .venv/installed-dev
	bash tests/check_install.sh $(BIN)/python

$(BIN)/python:
	@$(or $(PYTHON),false) -c '$(FITS)' || { echo "softdebias needs Python 3.11 to 3.13." \
		"Install one, or name it: make PYTHON=/path/to/python" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@
