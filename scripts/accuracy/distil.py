"""What `distil` gains, from unlabelled texts: on Banking77, in German and in Russian."""

import argparse
import functools
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import stsnn
from stsnn.runtime.encoders import Encoder

from . import matching
from .data import STSB_DEV, Data, Labelled, Pairs, Texts
from .dev import spearman

DOMAIN_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
LANGUAGE_TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seeds", type=int, default=1, help="how many seeds to run")


def measure(data: Data, arguments: argparse.Namespace) -> None:
    parent, seeds = stsnn.load(arguments.model, arguments.device), range(arguments.seeds)
    print("| | Before | After, for each seed | Teacher | Seconds with a warm cache |")
    print("|---|---|---|---|---|")

    def show(
        name: str, figure: Callable[[stsnn.Scorer], float], teachers: float, seconds: str = ""
    ) -> None:
        after = ", ".join(f"{figure(student):.1f}" for student in students)
        print(
            f"| {name} | {figure(parent):.1f} | {after} | {teachers:.1f} | {seconds} |", flush=True
        )

    def distilled(texts: Texts, name: str, language: str) -> tuple[list[stsnn.Scorer], str]:
        made = [parent.distil(texts, name, language, seed=seed) for seed in seeds]
        start = time.perf_counter()
        parent.distil(texts, name, language)
        return made, f"{time.perf_counter() - start:.0f}"

    banking, rated = data.search("banking77"), data.rated(STSB_DEV)
    teacher = Encoder(DOMAIN_TEACHER)
    students, seconds = distilled(banking.texts, DOMAIN_TEACHER, "en")
    show(
        "Banking77, top-1 by `search`",
        lambda scorer: matching.top_1(functools.partial(matching.by_index, scorer), banking),
        matching.top_1(lambda a, b: (teacher.encode(a) @ teacher.encode(b).T).argmax(1), banking),
        seconds,
    )
    for code in ("", "de", "ru"):
        if code:
            teacher, rated = Encoder(LANGUAGE_TEACHER), data.rated(f"languages/stsb-{code}.dev.tsv")
            lines = (data.folder / f"languages/stsb-{code}.txt").read_text(encoding="utf-8")
            students, seconds = distilled(lines.splitlines(), LANGUAGE_TEACHER, code)
        show(
            f"STS-B dev, Spearman x 100: {code or 'the same model'}",
            functools.partial(_correlation, rated),
            spearman(functools.partial(_cosines, teacher), rated),
            seconds * bool(code),
        )


def _correlation(rated: Labelled, scorer: stsnn.Scorer) -> float:
    return spearman(scorer.predict, rated)


def _cosines(encoder: Encoder, pairs: Pairs) -> NDArray[np.float32]:
    left, right = map(encoder.encode, zip(*pairs, strict=True))
    return np.asarray((left * right).sum(axis=1))
