"""Train the ranker that orders an index's hits. docs/models.md says what it learns from."""

import argparse
import json
from pathlib import Path

import torch

from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.distillation.teacher import Teacher
from stsnn.builders.ranking import tasks
from stsnn.builders.ranking.train import candidate_lists, fit_ranker
from stsnn.runtime.engines import runner_for
from stsnn.search.ranker import ranker_file, ranker_name
from stsnn.storage.arrays import read_stored
from stsnn.storage.manifest import find_checkpoint


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="NAME.txt.gz and NAME.pairs.tsv.gz files")
    parser.add_argument("--model", default="default", help="a shipped name or a folder")
    parser.add_argument("-o", "--output", type=Path, help="by default, the model's ranker file")
    parser.add_argument("--teacher", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments = parser.parse_args()

    corpus, teacher = (
        CorpusFolder(arguments.corpus),
        Teacher(arguments.teacher, torch.device("cpu")),
    )
    model = read_stored(find_checkpoint(arguments.model))
    output = arguments.output or ranker_file(ranker_name(model))
    runner = runner_for(model, "auto", "cpu")
    made = tasks.training_tasks(corpus, lambda texts: teacher.encode(texts).numpy(), seed=0)
    settings = fit_ranker([candidate_lists(model, runner, task) for task in made])
    names = [*tasks.INTENTS, *tasks.PARAPHRASES, *tasks.TITLES]
    settings["sources"] = [corpus.credit(name) for name in names]
    output.write_text(json.dumps(settings, indent=1) + "\n", encoding="utf-8")
    print(f"wrote {output}")


if __name__ == "__main__":
    main()
