PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: example test lint

example: .venv/installed
	$(BIN)/ascend-compile examples/quantized_matmul.mlir -o build/quantized_matmul.asc
	@cat build/quantized_matmul.asc
	$(BIN)/ascend-check examples/quantized_matmul.mlir

test: .venv/installed-test
	$(BIN)/lit -sv test/lit
	$(BIN)/pytest -q -n auto

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@mkdir -p build
	@touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
