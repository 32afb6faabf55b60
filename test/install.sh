#!/usr/bin/env bash
# Usage: install.sh PYTHON PACKAGE
# Installs the package in a new environment, and uses it in a folder outside the checkout.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch
unset PYTHONPATH

"$1" -m venv --without-pip "$scratch/venv"
"$1" -m pip --python "$scratch/venv" install --quiet --no-compile "$2" lit filecheck
cp -r "$(dirname "$0")"/../examples/{w8a8_linalg.mlir,out_of_tree} "$scratch"

cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache
venv/bin/ascend-compile w8a8_linalg.mlir -o kernel.asc
grep -q asc_mmad kernel.asc
venv/bin/ascend-check w8a8_linalg.mlir
venv/bin/ascend-run w8a8_linalg.mlir -o out.npy
test -s out.npy
venv/bin/lit -sv out_of_tree/test
