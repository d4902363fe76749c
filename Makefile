PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell grep -rl --include='*.py' '^@kernel' daemon layouts) daemon/zfd/core/rows.py
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: setup demo test bench

setup: .venv/compiled

demo: setup
	$(BIN)/zfd demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist loadgroup

bench: setup
	$(BIN)/python -m bench $(ONLY)

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "zfd needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --editable '.[train,basler]' --group dev
	touch $@

# Numba's cache misses a change in a kernel that is called from another file.
.venv/compiled: .venv/installed $(KERNELS)
	find daemon layouts -name '*.nb[ci]' -delete
	$(BIN)/python -c 'from zfd.service.preparing import warm_up; warm_up()'
	touch $@
