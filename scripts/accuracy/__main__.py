"""Measure a model's accuracy. docs/models.md describes each measurement."""

import argparse
import os
import sys

from stsnn.errors import StsnnError

from . import (
    ablation,
    dev,
    distil,
    encoders,
    equivalence_fit,
    fine_tuning,
    groups,
    joins,
    near_misses,
    papers,
    peers,
    report,
)
from .data import Data

# Each has `measure(data, arguments)`, and `add_options(parser)` if it has options of its own.
MEASUREMENTS = {
    "dev": dev,
    "report": report,
    "peers": peers,
    "encoders": encoders,
    "ablation": ablation,
    "fine-tuning": fine_tuning,
    "groups": groups,
    "joins": joins,
    "near-misses": near_misses,
    "equivalence-fit": equivalence_fit,
    "distil": distil,
    "papers": papers,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.accuracy", description=__doc__)
    commands = parser.add_subparsers(dest="name", metavar="NAME", required=True)
    for name, module in MEASUREMENTS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("--data", default=os.environ.get("STSNN_DATA"), metavar="FOLDER")
        if module is not papers:  # which names its models itself
            command.add_argument("--model", default="default", help="a shipped name, or a folder")
        if module not in (papers, ablation):  # which run on the CPU
            command.add_argument("--device", default="auto")
        if hasattr(module, "add_options"):
            module.add_options(command)
    arguments = parser.parse_args()
    if not arguments.data:
        parser.error("name the folder of public data with --data or STSNN_DATA")
    try:
        MEASUREMENTS[arguments.name].measure(Data(arguments.data), arguments)
    except StsnnError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
