PYTHON ?= python3
BIN := .venv/bin
EXTRAS := .venv/extras
SNAPSHOT := build/install/xdsl-ascend.git
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: example install test test-extras test-install lint bench

example: .venv/installed
	@mkdir -p build
	@printf '\n1. Compile a layer from linalg. The end of its kernel scales the sums and stores them:\n'
	$(BIN)/ascend-compile examples/int8_layer.mlir -o build/layer.asc
	@sed -n '/asc_set_l0c_copy_prequant/,/^$$/p' build/layer.asc
	@printf '2. Simulate its IR ("the interpreter") and its C++, and compare both with the linalg:\n'
	$(BIN)/ascend-check examples/int8_layer.mlir
	@printf '\n3. Estimate its time on the chip, and how busy each pipe of a core is:\n'
	$(BIN)/ascend-run examples/int8_layer.mlir --profile
	@printf '\nThe kernel is in build/layer.asc, and docs/chip.md explains the terms.\n'
	@printf 'For the commands, run: source .venv/bin/activate\n'

install: .venv/installed-test .venv/installed-lint $(EXTRAS)/installed

test: .venv/installed-test
	$(BIN)/lit -sv test/lit
	$(BIN)/pytest -q -n auto

# PyTorch and ONNX have an environment of their own, so that `make test` shows that it needs neither.
test-extras: $(EXTRAS)/installed
	PATH=$(CURDIR)/$(EXTRAS)/bin:$$PATH $(EXTRAS)/bin/pytest -q test/extras

# The main job and the out-of-tree example, away from the checkout, after an install from a wheel
# and after one from a git URL. The URL is that of a new repository with the files as they are now.
test-install: .venv/installed-test
	rm -rf build/install build/lib
	$(BIN)/python -m build --wheel --outdir build/install . > /dev/null
	test/install.sh $(BIN)/python build/install/*.whl
	git init --quiet --bare $(SNAPSHOT)
	git --git-dir $(SNAPSHOT) --work-tree . add .
	git --git-dir $(SNAPSHOT) --work-tree . -c user.name=test -c user.email= -c commit.gpgsign=false \
		commit --quiet --message snapshot
	test/install.sh $(BIN)/python 'git+file://$(CURDIR)/$(SNAPSHOT)'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(EXTRAS)/bin/python

# For example: make bench ARGS='--peers VENV compile kernel'. See docs/performance.md.
bench: .venv/installed
	$(BIN)/python -m bench.speed $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(EXTRAS)/installed: pyproject.toml
	$(PYTHON) -m venv $(EXTRAS)
	$(EXTRAS)/bin/pip install --quiet --editable '.[onnx,torch,test-extras]'
	@touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
