PYTHON ?= python3
BIN := .venv/bin
LOWEST := build/lowest

.PHONY: demo test test-lowest lint

demo: .venv/.installed
	$(BIN)/dccmvc demo

test: .venv/.installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

# The tests, with each dependency at the lowest version that pyproject.toml allows.
# KEEP=torch leaves the named packages at their version in constraints.txt.
# scikit-learn 1.6 imports its estimator checks beside anndata only under SCIPY_ARRAY_API.
test-lowest:
	test -x $(LOWEST)/bin/python || $(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/python .ci/lowest.py $(KEEP) > $(LOWEST)/pins.txt
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/pins.txt --editable ".[dev]"
	SCIPY_ARRAY_API=1 $(LOWEST)/bin/python -m pytest tests/test_estimator.py
	$(LOWEST)/bin/python -m pytest --ignore tests/test_estimator.py

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
