"""Train the rule that gives a match its probability. docs/joins.md says what it learns from."""

import argparse
import json
from pathlib import Path

import stsnn
from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.linking.recipe import SHIPPED_SEED, Recipe
from stsnn.records.matcher import Matcher
from stsnn.search.network import RULE_FILE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds records/")
    parser.add_argument("corpus", type=Path, help="NAME.txt.gz and NAME.pairs.tsv.gz files")
    parser.add_argument("--model", default="default", help="a shipped name or a folder")
    parser.add_argument("--seed", type=int, default=SHIPPED_SEED)
    parser.add_argument("-o", "--output", type=Path, default=RULE_FILE)
    arguments = parser.parse_args()

    scorer = stsnn.load(arguments.model, "cpu")
    matcher = Matcher(scorer._stored(), scorer._runner, None, rule={})
    rule = Recipe(matcher, arguments.data, CorpusFolder(arguments.corpus)).fit(arguments.seed)
    arguments.output.write_text(json.dumps(rule, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"wrote {arguments.output}")


if __name__ == "__main__":
    main()
