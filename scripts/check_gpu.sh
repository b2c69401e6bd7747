#!/usr/bin/env bash
# The CUDA parity tests, then the GPU benchmark. Needs the dev extra, but no data and no download.
set -euo pipefail
cd "$(dirname "$0")/.."
python="${PYTHON:-python3}"
"$python" -c 'import sys, torch; torch.cuda.is_available() or sys.exit("PyTorch sees no GPU")'
export PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}"
"$python" -m pytest -m cuda
"$python" scripts/benchmark.py peers stages export jobs --device cuda --pairs 500000 --turns 1 "$@"
