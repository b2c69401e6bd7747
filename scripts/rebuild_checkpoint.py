"""Rebuild a shipped checkpoint from its config. docs/models.md lists what that needs."""

import argparse
import logging
import os
import sys
from pathlib import Path

from stsnn.builders.corpora.held_out import HELD_OUT_CASES
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.recipe import build_checkpoint
from stsnn.errors import StsnnError
from stsnn.model.config import Config
from stsnn.model.device import choose_device
from stsnn.storage.checkpoint import save_checkpoint

ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, nargs="?", default=ROOT / "configs/default.yaml")
    parser.add_argument("-o", "--output", type=Path, help="default: checkpoints/<config's name>")
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    parser.add_argument(
        "--corpus", type=Path, help="NAME.txt.gz and NAME.pairs.tsv.gz to distil from"
    )
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/stsnn")
    parser.add_argument("--device", default="auto", help="where the teacher runs")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the folder of public data with --data or STSNN_DATA")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("stsnn").setLevel(logging.INFO)

    output = arguments.output or ROOT / "checkpoints" / arguments.config.stem
    try:
        config = Config.from_yaml(arguments.config)
        cases = tuple(ROOT / "tests/cases" / name for name in HELD_OUT_CASES)
        context = BuildContext(
            arguments.data,
            arguments.cache,
            choose_device(arguments.device),
            arguments.corpus,
            cases,
        )
        base = [config.training["base"]] if "base" in config.training else []
        save_checkpoint(build_checkpoint(config, context), output, borrow_from=base)
    except (StsnnError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"wrote {output}")


if __name__ == "__main__":
    main()
