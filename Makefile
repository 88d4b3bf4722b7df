PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# Installing the package also builds the page, so a change to either installs again.
INPUTS := pyproject.toml hatch_build.py $(shell find assets web -name node_modules -prune -o -type f -print)
LOCK := $(BIN)/uv pip compile - --quiet --universal --python-version 3.11 \
	--no-annotate --custom-compile-command "make lock"

.PHONY: run test test-fast lint check-wheel dist lock

run: .venv/run.stamp
	$(BIN)/python server.py $(ARGS)

test: .venv/dev.stamp
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)
	$(BIN)/npm --prefix web test

test-fast: .venv/dev.stamp
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow" $(ARGS)
	$(BIN)/npm --prefix web test

lint: .venv/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/npm --prefix web run check

dist: .venv/dev.stamp
	rm -rf dist
	$(BIN)/python -m build

check-wheel: dist
	$(BIN)/python .ci/check_install.py dist/*.whl

lock: .venv/dev.stamp
	echo '-e .[dev]' | $(LOCK) --output-file requirements-dev.txt $(ARGS)
	grep -v '^-e' requirements-dev.txt > .venv/pins.txt
	echo '-e .' | $(LOCK) --output-file requirements.txt --constraints .venv/pins.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/run.stamp: requirements.txt $(INPUTS) | $(BIN)/pip
	$(BIN)/python -m pip install --requirement $<
	touch $@

.venv/dev.stamp: requirements-dev.txt $(INPUTS) | $(BIN)/pip
	$(BIN)/python -m pip install --requirement $<
	touch .venv/run.stamp $@
