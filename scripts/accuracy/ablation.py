"""What each family of features is worth: its head, trained again without that family.

The tables stay as shipped. Needs the cache of rebuild_checkpoint.py, or fills it.
"""

import argparse
from pathlib import Path
from statistics import fmean

import torch
from scipy.stats import spearmanr

from stsnn.builders.assemble import parts_of
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.distillation.distilled_model import DistilledBuild
from stsnn.heads.base import HeadInput
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.storage.checkpoint import load_checkpoint
from stsnn.storage.manifest import find_checkpoint
from stsnn.training.distillation import joint

from .data import CASES, STSB_DEV, Data, contrasts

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


def measure(data: Data, arguments: argparse.Namespace) -> None:
    checkpoint = load_checkpoint(find_checkpoint(arguments.model))
    model, config = checkpoint.model, checkpoint.model.config
    cases = tuple(sorted(CASES.glob("*.tsv")))
    context = BuildContext(
        data.folder, arguments.cache, torch.device("cpu"), arguments.corpus, cases
    )
    pools = DistilledBuild(config, parts_of(checkpoint), context).pools
    samples, settings = (
        joint.pool_features(model, pools, 0),
        joint.JointTraining(**config.training["joint"]),
    )
    rated, rows = data.rated(STSB_DEV), contrasts("tuning_contrasts.tsv")
    sets = map(as_pairs, (rated.pairs, rows.closer, rows.farther))
    features = [torch.from_numpy(tensor_runner(model).features(pairs)) for pairs in sets]

    print(f"| Without | STS-B dev | tuning contrasts, of {len(rows.kinds)} |\n|---|---|---|")
    for family, marks in FAMILIES.items():
        is_kept = torch.tensor([not any(m in name for m in marks) for name in model.feature_names])
        blanked = {name: (values * is_kept, wanted) for name, (values, wanted) in samples.items()}
        correlations, right = [], []
        for seed in range(3):
            head = config.make_head()
            joint.train_head(head, model.feature_names, blanked, settings, seed)
            scores, closer, farther = (
                head(HeadInput(values * is_kept, values[:, 0], values[:, 0])).detach()
                for values in features
            )
            correlations.append(100 * spearmanr(scores.clamp(0, 5), rated.labels)[0])
            right.append(int((closer > farther).sum()))
        print(f"| {family} | {fmean(correlations):.1f} | {fmean(right):.0f} |", flush=True)
