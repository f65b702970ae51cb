# Each target sets up what it needs in .venv. To choose the interpreter: make test PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(PYTHON) -m pip --python $(BIN)/python install --quiet

.PHONY: demo test lint benchmarks

demo: .venv/has-all
	$(BIN)/framesift demo

test: .venv/has-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

benchmarks: .venv/has-benchmarks
	$(BIN)/python -m tests.benchmarks "$(or $(DATA),$(error Name the data: make benchmarks DATA=FOLDER))"

.venv/has-all: pyproject.toml | .venv/pyvenv.cfg
	$(INSTALL) pip --editable ".[all]"
	@touch $@

# s3fs pins botocore. Unless told, pip would search for minutes for the boto3 that goes with it, which moto needs.
.venv/has-%: .venv/has-all
	$(INSTALL) --editable ".[$*]" "boto3==$$($(BIN)/python -c 'import botocore; print(botocore.__version__)')"
	@touch $@

# Debian's Python lacks ensurepip, so the pip outside fills the environment.
.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON.")'
	$(PYTHON) -m venv --without-pip .venv
