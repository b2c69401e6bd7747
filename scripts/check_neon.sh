#!/usr/bin/env bash
# Cross-compiles the C example for arm64, runs it under qemu, and holds it to the tensor engine.
# Needs stsnn installed, and Debian's cmake, g++-aarch64-linux-gnu and qemu-user.
#
#     scripts/check_neon.sh [MODEL]
set -euo pipefail
cd "$(dirname "$0")/.."
build=build/arm64

CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ cmake -S native -B $build --log-level=WARNING \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
cmake --build $build -j "$(getconf _NPROCESSORS_ONLN)"

"${PYTHON:-python3}" - $build "${1:-default}" <<'PYTHON'
import subprocess
import sys

import numpy as np

import stsnn
from tests.helpers import random_pairs
from tests.spelled import spelled_pairs

build, model = sys.argv[1:]
scorer = stsnn.load(model, device="cpu", engine="tensor")
scorer.export(f"{build}/model.stsnn", format="native")
pairs = random_pairs(1000) + spelled_pairs(3000) + spelled_pairs(100, max_phrases=150)
pairs = [pair for pair in pairs if not {"\t", "\n"} & set("".join(pair))]
qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
output = subprocess.check_output(
    [*qemu, f"{build}/examples/score_pairs", f"{build}/model.stsnn"],
    input="\n".join(map("\t".join, pairs)).encode(),
)
found = np.array(output.split(), float).reshape(-1, 2).T
gaps = np.abs(found - [scorer.predict(pairs), scorer.equivalence(pairs)]).max(1)
print(f"{len(pairs)} pairs differ by up to {gaps[0]:.1e} in score, {gaps[1]:.1e} in equivalence")
sys.exit(not gaps.max() < 1e-3)
PYTHON
