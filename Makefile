PYTHON ?= python3
BIN := .venv/bin
INSTALL := UV_HTTP_TIMEOUT=300 $(BIN)/uv pip install --quiet --python $(BIN)/python
export PATH := $(CURDIR)/.tools/bin:$(PATH)
# Without bytecode on disk, every zfd process would compile each library that it imports.
export UV_COMPILE_BYTECODE ?= 1
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup test lint imports pytest bench

demo: .venv/demo
	$(BIN)/zfd demo

# Compiling first spares each test's process from doing it.
setup: .venv/everything
	$(BIN)/python -m compileall -q daemon layouts models
	$(BIN)/python -c 'from zfd.service.preparing import warm_up; warm_up()'
	$(BIN)/python -c 'from zfd.analysis.warming import warm_up; warm_up()'

test: lint pytest

lint: .venv/everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One process compiles what the tests import, so that each worker need not.
imports: lint
	$(BIN)/pytest --collect-only --quiet >/dev/null
	$(BIN)/python -c 'import keras, tf2onnx, matplotlib.pyplot, uvicorn' 2>/dev/null

# Many tests wait on cameras and services, so there are more workers than a small machine has cores.
pytest: setup
	$(BIN)/pytest -n 5 --dist loadfile --no-loadscope-reorder --durations 10

bench: setup
	$(BIN)/python -m bench $(ONLY)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "zfd needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check 'uv>=0.14,<1'

# The demo learns its fish's names.
.venv/demo: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[train]'
	touch $@

.venv/everything: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable . --requirements pyproject.toml --all-extras --group dev
	touch $@ .venv/demo
