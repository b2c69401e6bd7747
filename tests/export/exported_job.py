"""A host that has torch but not stsnn: runs a model on the pairs of a JSON file."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

sys.modules["stsnn"] = None  # importing it now fails
model = torch.jit.load(sys.argv[1])
jobs = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))


def score(pairs):
    return model([left for left, _ in pairs], [right for _, right in pairs]).tolist()


with ThreadPoolExecutor(4) as pool:
    json.dump(list(pool.map(score, jobs)), sys.stdout)
