# Everything is installed into .venv; nothing outside this folder is touched.
PYTHON ?= python3
unexport PYTHONDONTWRITEBYTECODE  # compiling the source at each start would triple a paste's time
BIN := .venv/bin

.PHONY: demo test scores lint docs catalogue bench

demo: .venv/.installed
	$(BIN)/triage paste < examples/hung-task.txt

test: .venv/.developer
	$(BIN)/pytest -q -n auto -m "not scores"

# This alone needs the labelled logs and the scorer in ../shared.
scores: .venv/.developer
	$(BIN)/pytest -q -m scores

bench: .venv/.developer
	$(BIN)/python -m benchmarks

lint: .venv/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/.installed
	$(BIN)/python -m tools.docs

catalogue: .venv/.installed
	$(BIN)/python -m tools.docs catalogue

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.developer: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
