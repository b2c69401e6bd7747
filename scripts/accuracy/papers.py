"""Cross-validate readings of a paper on the SemEval-2012 sets. See docs/papers.md."""

import argparse

from stsnn.builders.papers import readings

from .data import Data

PAPERS = {"deeppurple": readings.deeppurple, "klue": readings.klue}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", choices=PAPERS)


def measure(data: Data, arguments: argparse.Namespace) -> None:
    print(f"{'':34}{'own':>8}{'new':>8}{'mean':>8}{'RMSE':>8}")
    for name, reading in PAPERS[arguments.paper](data.folder):
        own, new, error = reading.figures(data.folder)
        print(f"{name:34}{own:8.3f}{new:8.3f}{(own + new) / 2:8.3f}{error:8.2f}", flush=True)
