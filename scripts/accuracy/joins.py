"""Measure the match rule: joins, groups, calibration, and Splink. See docs/joins.md."""

import argparse
import dataclasses
import itertools
import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pair_confusion_matrix, roc_auc_score

import stsnn
from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.linking.recipe import SHIPPED_SEED, Recipe
from stsnn.builders.linking.tables import Join, Table, name_lists, read_join, read_table
from stsnn.builders.linking.tasks import GROUPS, JOINS
from stsnn.records.group import group
from stsnn.records.join import join
from stsnn.records.matcher import Matcher

from .data import SEARCH_SETS, Data, SearchSet

ALL_JOINS = ["join/beers", *JOINS]
ALL_GROUPS = ["group/companies", GROUPS]

_FOLDS = 4
_BANDS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]


class Decided(NamedTuple):
    """The first hits of a job."""

    probability: NDArray[np.floating]
    is_right: NDArray[np.bool_]
    partners: int  # queries that have a true match

    @classmethod
    def of(cls, task: Join, left: Any, right: Any, probability: Any) -> "Decided":
        is_right = np.array(task.left.keys)[left] == np.array(task.right.keys)[right]
        partners = int(np.isin(task.left.keys, task.right.keys).sum())
        return cls(np.asarray(probability), is_right, partners)

    def f1(self, least: float = 0.5) -> float:
        kept = self.is_right[self.probability >= least]
        return float(200 * kept.sum() / (len(kept) + self.partners))

    def best_f1(self) -> float:
        return max(map(self.f1, np.unique(self.probability.round(3))))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--corpus", type=Path, help="train again without each table that is measured"
    )
    parser.add_argument("--seed", type=int, default=SHIPPED_SEED)
    parser.add_argument("--splink", action="store_true", help="needs the extra `bench`")


def measure(data: Data, arguments: argparse.Namespace) -> None:
    scorer, names = stsnn.load(arguments.model, arguments.device), name_lists(data.folder)
    shipped = scorer._matcher(None)
    matchers = dict.fromkeys([*ALL_JOINS, *names, *ALL_GROUPS], shipped)
    if arguments.corpus:
        recipe = Recipe(shipped, data.folder, CorpusFolder(arguments.corpus))
        for fold in range(_FOLDS):
            left_out = [*JOINS, GROUPS, *names][fold::_FOLDS]
            own = dataclasses.replace(shipped, rule=recipe.fit(arguments.seed, left_out))
            matchers |= dict.fromkeys(left_out, own)
    else:
        print("Without --corpus, only beers, companies and matching/ are new to the rule.")

    tasks = {name: read_join(data.folder, name) for name in [*ALL_JOINS, *names]}
    ours = {name: joined(matchers[name], task) for name, task in tasks.items()}
    rows = {name: [own.f1(), _by_tf_idf(tasks[name]).best_f1()] for name, own in ours.items()}
    for title, some in (("join/", ALL_JOINS), ("names/", names)):
        rows[f"{title}, the mean of {len(some)}"] = list(np.mean([rows[n] for n in some], axis=0))
    _print(["F1", "stsnn, at 0.5", "Character TF-IDF, at its best cut-off"], rows)
    if arguments.splink:
        people = "join/people"
        both = {"stsnn": ours[people], "Splink": _by_splink(tasks[people])}
        rows = {name: [own.f1(), own.best_f1()] for name, own in both.items()}
        _print([people, "F1 at 0.5", "F1 at the best cut-off"], rows)

    rows = {name: grouped(matchers[name], read_table(data.folder, name)) for name in ALL_GROUPS}
    _print(["Pairwise", "F1", "Precision", "Recall"], rows)

    searched = {
        title: data.search(name, with_unanswered=True) for title, name in SEARCH_SETS.items()
    }
    rows = {title: aucs(scorer, own) for title, own in searched.items()}
    shop = searched["curekart"]
    tuned = scorer.fit_groups(shop.texts, shop.keys, seed=arguments.seed)
    rows["curekart, after `fit_groups`"] = aucs(tuned, shop)
    _print(["AUC for a right first hit", "`probability`", "`score`", "`relevance`"], rows)

    kinds = {"join/": [ours[name] for name in ALL_JOINS], "names/": [ours[name] for name in names]}
    kinds |= {title: [_searched(scorer, own)] for title, own in searched.items()}
    _print_calibration(kinds | {"curekart, fitted": [_searched(tuned, shop)]})


def joined(matcher: Matcher, task: Join) -> Decided:
    hits = join(matcher, task.left.columns(), task.right.columns()).hits
    return Decided.of(task, hits.queries, hits.rows, hits.probability)


def grouped(matcher: Matcher, table: Table) -> list[float]:
    """Pairwise F1, precision and recall, in per cent."""
    groups = group(matcher, table.columns()).groups
    (_, wrong), (missed, right) = pair_confusion_matrix(table.keys, groups)
    return [100 * right / (right + errors) for errors in ((wrong + missed) / 2, wrong, missed)]


def aucs(scorer: stsnn.Scorer, searched: SearchSet) -> list[float]:
    """Of the probability, the score and the relevance, in per cent."""
    hits, is_right = _first_hits(scorer, searched)
    keys = "probability", "score", "relevance"
    return [100 * roc_auc_score(is_right, [hit[key] for hit in hits]) for key in keys]


def _first_hits(scorer: stsnn.Scorer, searched: SearchSet) -> tuple[list[Any], NDArray[np.bool_]]:
    hits = [hit for (hit,) in scorer.index(searched.texts).search(searched.queries, 1)]
    return hits, searched.is_right()[np.arange(len(hits)), [hit["corpus_id"] for hit in hits]]


def _searched(scorer: stsnn.Scorer, searched: SearchSet) -> Decided:
    hits, is_right = _first_hits(scorer, searched)
    partners = int(searched.is_right().any(axis=1).sum())
    return Decided(np.array([hit["probability"] for hit in hits]), is_right, partners)


def _by_tf_idf(task: Join) -> Decided:
    left, right = ([text for (text,) in side.as_texts().rows] for side in task[1:])
    grams = TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(3, 4),
        preprocessor=lambda text: re.sub(r"[^\w\s]", "", text.lower()),
        sublinear_tf=True,
    ).fit(left + right)
    cosines = (grams.transform(left) @ grams.transform(right).T).toarray()
    return Decided.of(task, np.arange(len(left)), cosines.argmax(axis=1), cosines.max(axis=1))


def _by_splink(task: Join) -> Decided:
    """Without labels, with comparisons and blocking rules that are written for these columns."""
    import pyarrow as pa
    import splink
    from splink import block_on
    from splink import comparison_library as compare

    logging.getLogger("splink").setLevel(logging.ERROR)
    names = "given", "surname", "number", "street", "house", "suburb", "postcode", "state", "born"
    database, frames = splink.DuckDBAPI(), []
    for name, side in zip(("a", "b"), task[1:], strict=True):
        cells = ([cell or None for cell in column] for column in zip(*side.rows, strict=True))
        table = pa.table(
            {"unique_id": range(len(side.rows)), **dict(zip(names, cells, strict=True))}
        )
        frames.append(database.register(table, dataset_display_name=name))
    settings = splink.SettingsCreator(
        link_type="link_only",
        comparisons=[
            *map(compare.NameComparison, ("given", "surname")),
            *map(compare.JaroWinklerAtThresholds, ("street", "house", "suburb")),
            *map(compare.DamerauLevenshteinAtThresholds, ("postcode", "born")),
            *map(compare.ExactMatch, ("number", "state")),
        ],
        blocking_rules_to_generate_predictions=[
            block_on(name) for name in ("given", "surname", "street", "suburb", "postcode", "born")
        ],
    )
    linker = splink.Linker(frames, settings, log_level=None)
    sure = [block_on("given", "surname", "born"), block_on("street", "postcode", "number")]
    linker.training.estimate_probability_two_random_records_match(sure, recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for name in ("born", "postcode"):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(name))
    pairs = linker.inference.predict().as_record_list()
    best = {pair["unique_id_l"]: pair for pair in sorted(pairs, key=lambda p: p["match_weight"])}
    keys = "unique_id_l", "unique_id_r", "match_probability"
    return Decided.of(task, *([pair[key] for pair in best.values()] for key in keys))


def _print_calibration(kinds: Mapping[str, Sequence[Decided]]) -> None:
    """The share of first hits that are right, and their number."""
    rows: dict[str, list[str]] = {}
    for kind, jobs in kinds.items():
        bands = np.digitize(np.concatenate([job.probability for job in jobs]), _BANDS[1:-1])
        is_right = np.concatenate([job.is_right for job in jobs])
        each = (is_right[bands == band] for band in range(len(_BANDS) - 1))
        rows[kind] = [f"{own.mean():.1%} of {len(own):,}" if len(own) else "" for own in each]
    bands = [f"{low} to {high}" for low, high in itertools.pairwise(_BANDS)]
    _print(["Right first hits", *bands], rows, str)


def _print(
    header: list[str],
    rows: Mapping[str, Iterable[Any]],
    cell: Callable[[Any], str] = "{:.1f}".format,
) -> None:
    lines = [
        header,
        ["---"] * len(header),
        *([name, *map(cell, row)] for name, row in rows.items()),
    ]
    print("\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)
