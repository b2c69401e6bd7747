"""Cross-validate readings of a paper on the SemEval-2012 sets. See docs/papers.md."""

import argparse
import os
import sys
from pathlib import Path

from stsnn.builders.papers import readings
from stsnn.errors import StsnnError

PAPERS = {"deeppurple": readings.deeppurple, "klue": readings.klue}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper", choices=PAPERS)
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the folder of public data with --data or STSNN_DATA")
    print(f"{'':34}{'own':>8}{'new':>8}{'mean':>8}{'RMSE':>8}")
    try:
        for name, reading in PAPERS[arguments.paper](arguments.data):
            own, new, error = reading.figures(arguments.data)
            print(f"{name:34}{own:8.3f}{new:8.3f}{(own + new) / 2:8.3f}{error:8.2f}", flush=True)
    except StsnnError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
