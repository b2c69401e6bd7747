"""Checks that FAISS and PyTorch work in one process, whichever comes first.

python scripts/check_openmp.py

Their macOS wheels each bring an OpenMP library. The test suite would hide a clash, because
threadpoolctl sets KMP_DUPLICATE_LIB_OK, so each order runs in a new process without it.
"""

import os
import subprocess
import sys

# On the native engine, which imports neither PyTorch nor threadpoolctl. So many texts need FAISS.
SEARCH = """
import sys, stsnn
index = stsnn.load(device="cpu", engine="native").index([f"item {n}" for n in range(500)])
assert index.search(["item 7"] * 200, top_k=1)[0][0]["corpus_id"] == 7
assert "faiss" in sys.modules
"""
# Large enough for PyTorch to start its OpenMP threads
TORCH = """
import torch
torch.set_num_threads(2)
assert torch.ones(1 << 22).mul(2).sum() == 1 << 23
"""
ORDERS = {"FAISS first": SEARCH + TORCH + SEARCH, "PyTorch first": TORCH + SEARCH + TORCH}


def main() -> None:
    hiding = ("KMP_DUPLICATE_LIB_OK", "OMP_NUM_THREADS")
    environment = {name: value for name, value in os.environ.items() if name not in hiding}
    for order, code in ORDERS.items():
        if status := subprocess.run([sys.executable, "-c", code], env=environment).returncode:
            raise SystemExit(f"{order}: the process ended with status {status}")
        print(f"{order}: ok")


if __name__ == "__main__":
    main()
