"""What each family of `default`'s features is worth: its head, trained again without that family.

The tables stay as shipped. Needs the cache of rebuild_checkpoint.py, or fills it.
"""

import argparse
import os
from pathlib import Path
from statistics import fmean

import torch
from scipy.stats import spearmanr

from stsnn.builders.assemble import parts_of
from stsnn.builders.corpora.held_out import tab_separated
from stsnn.builders.distillation import joint
from stsnn.builders.distillation.cache import BuildContext
from stsnn.builders.distillation.distilled_model import DistilledBuild
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.heads.base import HeadInput
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.storage.checkpoint import load_checkpoint
from stsnn.storage.manifest import find_checkpoint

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
CONTRASTS = Path(__file__).parents[1] / "tests/cases/tuning_contrasts.tsv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    parser.add_argument("--model", default="default", help="or a folder that was built like it")
    parser.add_argument("--corpus", type=Path, required=True, help="the one that it was built from")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/stsnn")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the folder of public data with --data or STSNN_DATA")

    checkpoint = load_checkpoint(find_checkpoint(arguments.model))
    model, config = checkpoint.model, checkpoint.model.config
    cases = tuple(sorted(CONTRASTS.parent.glob("*.tsv")))
    context = BuildContext(
        arguments.data, arguments.cache, torch.device("cpu"), arguments.corpus, cases
    )
    pools = DistilledBuild(config, parts_of(checkpoint), context).pools
    samples, settings = (
        joint.pool_features(model, pools, 0),
        joint.JointTraining(**config.training["joint"]),
    )
    dev, labels, _ = read_labelled(arguments.data / "stsb/sts-dev.csv", ReadOptions())
    rows = tab_separated(CONTRASTS)[1:]
    sets = [dev, *(as_pairs([(row[1], row[at]) for row in rows]) for at in (2, 3))]
    features = [torch.from_numpy(tensor_runner(model).features(pairs)) for pairs in sets]

    print(f"| Without | STS-B dev | tuning contrasts, of {len(rows)} |\n|---|---|---|")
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
            correlations.append(100 * spearmanr(scores.clamp(0, 5), labels)[0])
            right.append(int((closer > farther).sum()))
        print(f"| {family} | {fmean(correlations):.1f} | {fmean(right):.0f} |", flush=True)


if __name__ == "__main__":
    main()
