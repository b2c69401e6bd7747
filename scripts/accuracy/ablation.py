"""What each family of features is worth: its head, trained again without that family.

The tables stay as shipped. It shares the cache of rebuild_checkpoint.py.
"""

import argparse
import copy
import dataclasses
from pathlib import Path
from statistics import fmean

import torch
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from stsnn.builders.assemble import parts_of
from stsnn.builders.corpora.held_out import HELD_OUT_CASES
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.distillation.distilled_model import DistilledBuild, finish_head
from stsnn.heads.base import HeadInput
from stsnn.model.config import Config
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.storage.checkpoint import load_checkpoint
from stsnn.storage.manifest import find_checkpoint
from stsnn.training.distillation import joint

from .data import CASES, Data, contrasts
from .dev import RATED_SETS

FAMILIES = {
    "nothing": (),
    "centroid": ("centroid",),
    "word matches": ("alignment_", "matched_"),
    "word network": ("word_network_",),
    "lengths": ("length_",),
    "signs": ("signs",),
    "negation": ("negation",),
    "antonyms": ("antonyms",),
    "numbers": ("number_",),
    "word order": ("swapped", "crossed"),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpus", type=Path, required=True, help="the one that it was built from")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/stsnn")
    parser.add_argument("--seeds", type=int, default=3, help="how many heads each figure averages")
    parser.add_argument("--share", type=float, default=0.1, help="of the text that teachers read")


def _reduced(config: Config, share: float) -> Config:
    """A head has few weights, so a part of the text that the tables needed is enough."""
    recipe = copy.deepcopy(config.training)
    whole = *map(recipe["distil"].get, ("sentences", "edits")), recipe["judged_pairs"]["pairs"]
    counts = [(own, list(own)) for own in whole]
    counts.append((recipe["teacher_pairs"], ["neighbours", "random"]))
    counts.append((recipe["equivalence"]["entailment"], ["neighbours", "edits"]))
    for settings, keys in counts:
        settings.update({key: round(settings[key] * share) for key in keys})
    return dataclasses.replace(config, training=recipe)


def measure(data: Data, arguments: argparse.Namespace) -> None:
    checkpoint = load_checkpoint(find_checkpoint(arguments.model))
    model, config = checkpoint.model, checkpoint.model.config
    cases = tuple(CASES / name for name in HELD_OUT_CASES)
    context = BuildContext(
        data.folder, arguments.cache, torch.device("cpu"), arguments.corpus, cases
    )
    build = DistilledBuild(_reduced(config, arguments.share), parts_of(checkpoint), context)
    build.cues, build.spellings = model.tables["cues"], model.tables["spellings"]
    samples, settings = build.samples(model), joint.JointTraining(**config.training["joint"])
    rated, rows = [*map(data.rated, RATED_SETS.values())], contrasts("tuning_contrasts.tsv")
    paws, is_paraphrase = data.paws("dev")
    sets = map(as_pairs, (rows.closer, rows.farther, paws, *(own.pairs for own in rated)))
    features = [torch.from_numpy(tensor_runner(model).features(pairs)) for pairs in sets]

    print(f"| Without | {' | '.join(RATED_SETS)} | PAWS | tuning contrasts, of {len(rows.kinds)} |")
    print("|---" * (len(rated) + 3) + "|")
    for family, marks in FAMILIES.items():
        is_kept = torch.tensor([not any(m in name for m in marks) for name in model.feature_names])
        blanked = {name: (values * is_kept, wanted) for name, (values, wanted) in samples.items()}
        figures = []
        for seed in range(arguments.seeds):
            head = config.make_head()
            joint.train_head(head, model.feature_names, blanked, settings, seed)
            finish_head(head, model.feature_names, blanked, settings, seed)
            closer, farther, reordered, *scores = (
                head(HeadInput(values * is_kept, values[:, 0], values[:, 0])).detach()
                for values in features
            )
            both = zip(scores, rated, strict=True)
            correlations = [100 * spearmanr(own.clamp(0, 5), of.labels)[0] for own, of in both]
            auc = 100 * roc_auc_score(is_paraphrase, reordered)
            figures.append([*correlations, auc, int((closer > farther).sum())])
        means = (f"{fmean(column):.1f}" for column in zip(*figures, strict=True))
        print(f"| {family} | {' | '.join(means)} |", flush=True)
