#!/usr/bin/env bash
# Builds the sdist and, from it, this machine's Linux wheel into dist/. Checks the wheel with
# auditwheel, then runs it in a clean environment without PyTorch. It needs no container.
#
#     PYTHON=python3.14 scripts/check_wheel.sh
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/tools"
export PATH="$work/tools/bin:$PATH"
pip install --quiet auditwheel build patchelf "pip>=25.1"
STSNN_STRICT_BUILD=1 pyproject-build --outdir "$work/built"
auditwheel show "$work"/built/*.whl
auditwheel repair --wheel-dir "$work/repaired" "$work"/built/*.whl
mkdir -p dist
cp "$work"/built/*.tar.gz "$work"/repaired/*.whl dist

python -m venv --without-pip "$work/clean"
pip --python "$work/clean" install --quiet --group without-torch
pip --python "$work/clean" install --quiet --no-deps "$work"/repaired/*.whl
"$work/clean/bin/python" scripts/check_install.py
du --si --summarize "$work"/repaired/*.whl "$work/clean"
