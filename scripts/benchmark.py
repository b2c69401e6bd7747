"""Speed and memory, as ratios in one run. docs/performance.md explains each section."""

import argparse
import importlib.metadata
import json
import os
import platform
import re
from pathlib import Path

from benchmarks import (
    calls,
    dedupe,
    encoder,
    files,
    gpu_counts,
    jobs,
    joins,
    match,
    peers,
    picture,
    release,
    scale,
    search,
    stages,
)
from benchmarks.common import Rows, in_own_process

HEADLINE = {
    "peers": peers.measure,
    "one-pair": calls.one_pair,
    "start-up": calls.start_up,
    "threads": calls.threads,
    "files": files.measure,
}
SECTIONS = HEADLINE | {
    "stages": stages.measure,
    "gpu-counts": gpu_counts.measure,
    "jobs": jobs.measure,
    "ridge": calls.ridge,
    "export": calls.export,
    "long": scale.long_texts,
    "search": search.measure,
    "dedupe": dedupe.measure,
    "joins": joins.measure,
    "encoder": encoder.measure,
    "match": match.measure,
    "release": release.measure,
    "picture": picture.measure,
}


def describe_machine(device: str) -> str:
    import torch

    name = _processor() if device == "cpu" else torch.cuda.get_device_name(device)
    packages = {"stsnn", "torch", "pyarrow", "sentence-transformers", "model2vec", "wordllama"}
    packages |= {"faiss-cpu", "semhash", "rapidfuzz", "sparse-dot-topn"}
    installed = importlib.metadata.distributions()
    found = {f"{d.name} {d.version}" for d in installed if d.name.lower() in packages}
    return f"{device} ({name}), {torch.get_num_threads()} threads; {', '.join(sorted(found))}"


def _processor() -> str:
    """With its family and model, since a virtual machine's name for it may say little."""
    path = Path("/proc/cpuinfo")
    about = dict(re.findall(r"(.+?)\t+: (.*)", path.read_text())) if path.exists() else {}
    if "cpu family" not in about:
        return platform.processor() or platform.machine()
    wide = [flag for flag in ("avx2", "avx512f") if flag in about["flags"].split()]
    model = f"family {about['cpu family']} model {about['model']}"
    return ", ".join([about["model name"], model, *wide])


def as_table(title: str, rows: Rows) -> str:
    def cell(value: float | None) -> str:
        return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [[title, *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(cell(row.get(column)) for column in columns)] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        help=f"of {', '.join(SECTIONS)}; the first {len(HEADLINE)} by default",
    )
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    parser.add_argument("--model", dest="models", nargs="+", default=["default"])
    parser.add_argument("--device", default="cpu", help="cpu or cuda")
    parser.add_argument("--pairs", type=int, default=100_000, help="in a timed run")
    parser.add_argument("--rows", type=int, default=1_000_000, help="in the largest collection")
    parser.add_argument("--slow-peers", action="store_true", help="run semhash on those too")
    parser.add_argument("--release", type=Path, help="a folder with an earlier release's stsnn/")
    parser.add_argument("--runs", type=int, default=2, help="in a turn")
    parser.add_argument("--turns", type=int, default=3, help="that each system takes")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()!r}")
    needs_data = {"search", "dedupe", "joins", "match", "release", "picture"} & set(
        arguments.sections
    )
    if (arguments.data or needs_data) and not Path(arguments.data or "", "stsb").is_dir():
        parser.error("name the folder that holds stsb/ with --data or STSNN_DATA")
    if "release" in arguments.sections and not (
        arguments.release and (arguments.release / "stsnn").is_dir()
    ):
        parser.error("name the folder that holds the release's stsnn/ with --release")

    sentences = "STS-B's sentences" if arguments.data else "made-up sentences"
    machine = f"{in_own_process(describe_machine, arguments.device)}; {sentences}"
    chosen = arguments.sections or list(HEADLINE)
    results = ((name, SECTIONS[name](arguments)) for name in chosen)
    if arguments.json:
        print(json.dumps({"machine": machine, **dict(results)}, indent=2))
        return
    print(machine)
    for name, rows in results:
        print(f"\n{as_table(name, rows)}", flush=True)


if __name__ == "__main__":
    main()
