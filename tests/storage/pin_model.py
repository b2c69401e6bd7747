"""Writes `format_2`: models of `default`'s kind, cut down to the words of their pairs.

    python -m tests.storage.pin_model spelled
    python -m tests.storage.pin_model released

Once a release has written a folder, it is never rewritten.
"""

import dataclasses
import json
import random
import shutil
import sys
from pathlib import Path

import safetensors.numpy
import torch

import stsnn
from stsnn.builders.corpora.held_out import tab_separated
from stsnn.model.similarity import SimilarityModel
from stsnn.storage.checkpoint import load_checkpoint, save_checkpoint
from stsnn.storage.manifest import find_checkpoint
from stsnn.stored import pack_spellings, unpack_spellings
from stsnn.tables import cue_flags
from stsnn.text.strings import words_of
from stsnn.text.tokenizer import Tokenizer
from tests import grouped

FOLDER = Path(__file__).parent / "format_2" / "spelled"
EXPECTED = FOLDER.with_suffix(".json")
RELEASED = FOLDER.with_name("released")
_CASES = Path(__file__).parents[1] / "cases"
_DIMENSIONS, _BUCKETS = 32, 128


def _pairs():
    pairs = [row[1:3] for row in tab_separated(_CASES / "tuning_decisive.tsv")[1:]]
    contrasts = tab_separated(_CASES / "tuning_contrasts.tsv")[1:]
    pairs += [[row[1], other] for row in contrasts for other in row[2:4]]
    for rows in (pairs[:40], pairs[150:190]):  # long enough to meet the limits of reach
        left, right = zip(*rows, strict=True)
        pairs += [[" ".join(left), " ".join(order)] for order in (right, right[::-1])]
    return pairs


def _cut_tokenizer(tokenizer, texts):
    stored = tokenizer.stored_tensors()
    used = torch.tensor([*range(128), *map(ord, "".join(texts))]).int()
    kept = (torch.searchsorted(stored["range_starts"], used, right=True) - 1).unique()
    return Tokenizer(**{k: v[kept] if k.startswith("range_") else v for k, v in stored.items()})


def _cut_table(table, words):
    stored = table.stored_tensors()
    if "spellings" not in stored:
        return table
    spellings = unpack_spellings(stored["spellings"])
    is_kept = torch.tensor([word in words for word in spellings])
    if "standards" in stored:  # rows that the kept ones refer to
        forms = stored["long_forms"][is_kept[stored["long_forms"][:, 0]]]
        is_kept[forms[forms >= 0]] = True
        for name in ("standards", "lemmas") * 3:
            is_kept[stored[name][is_kept]] = True
    rows = is_kept.nonzero()[:, 0]
    renumbered = torch.cat([is_kept.cumsum(0) - 1, torch.tensor([-1])]).int()

    cut = {"spellings": pack_spellings([spellings[row] for row in rows])}
    for name in stored.keys() & {"vectors", "log_weights", "flags", "classes"}:
        cut[name] = torch.cat([stored[name][rows], stored[name][len(spellings) :]])
    for name in stored.keys() & {"piece_vectors", "piece_weights"}:
        cut[name] = stored[name][:_BUCKETS]
    if "piece_vectors" in stored:
        cut |= {name: cut[name][:, :_DIMENSIONS] for name in ("vectors", "piece_vectors")}
    if "values" in stored:
        cut["values"] = stored["values"][is_kept[(stored["flags"] & cue_flags.NUMBER) != 0]]
    if "standards" in stored:
        cut |= {name: renumbered[stored[name][rows]] for name in ("standards", "lemmas")}
        cut["long_forms"] = renumbered[forms]
    if "row_sizes" in stored:
        firsts, seconds = (
            torch.repeat_interleave(stored["row_sizes"].long()),
            stored["columns"].long(),
        )
        both = is_kept[firsts] & is_kept[seconds]
        cut["row_sizes"] = renumbered[firsts[both]].bincount(minlength=len(rows))
        cut |= {"columns": renumbered[seconds[both]], "levels": stored["levels"][both]}
    return type(table)(**stored | cut)


def _save_cut_default(texts, folder):
    checkpoint = load_checkpoint(find_checkpoint("default"))
    whole = checkpoint.model
    words = {word for text in words_of(texts, whole.tokenizer) for word in text}
    parts = {f"table.{key}": _cut_table(table, words) for key, table in whole.tables.items()}
    model = SimilarityModel(
        whole.config, parts | {"folding": _cut_tokenizer(whole.tokenizer, texts)}
    )
    model.head.load_state_dict(whole.head.state_dict())
    shutil.rmtree(folder, ignore_errors=True)
    save_checkpoint(dataclasses.replace(checkpoint, model=model), folder)
    return stsnn.load(folder, "cpu", engine="tensor")


def pin_spelled():
    pairs = _pairs()
    scorer = _save_cut_default([text for pair in pairs for text in pair], FOLDER)
    values = zip(scorer.predict(pairs).tolist(), scorer.equivalence(pairs).tolist(), strict=True)
    rows = [
        json.dumps([*pair, round(score, 6), float(f"{equivalence:.6g}")], ensure_ascii=False)
        for pair, (score, equivalence) in zip(pairs, values, strict=True)
    ]
    EXPECTED.write_text("[\n" + ",\n".join(rows) + "\n]\n", encoding="utf-8")


def _yes_no(texts):
    """A text with an adverb added is a yes, and one with a word replaced is a no."""
    generator, pairs = random.Random(0), []
    for text in texts:
        words = text.split()
        words[generator.randrange(len(words))] = generator.choice(" ".join(texts).split())
        adverb = generator.choice(["again", "soon", "really", "early"])
        pairs += [(text, f"{text} {adverb}"), (text, " ".join(words))]
    return pairs, [True, False] * len(texts)


def pin_released():
    pairs = [row[1:] for row in tab_separated(RELEASED / "pairs.tsv")[1:]]
    texts = [text for pair in pairs for text in pair]
    plain = _save_cut_default(texts + grouped.TEXTS, RELEASED / "plain")
    tuned = {
        "groups": plain.fit_groups(grouped.TEXTS, grouped.GROUPS),
        "yes_no": plain.fit(*_yes_no(sorted({a for a, _ in pairs if a})), label_range="binary"),
    }
    for name, scorer in tuned.items():
        scorer.save(RELEASED / name)
        save_checkpoint(load_checkpoint(RELEASED / name), RELEASED / name, borrow_from=["plain"])

    expected = {}
    for name in ("plain", *tuned):
        scorer = stsnn.load(RELEASED / name, "cpu", engine="tensor")
        expected[f"{name}.scores"] = scorer.predict(pairs)
        expected[f"{name}.equivalences"] = scorer.equivalence(pairs)
        if name != "yes_no":  # which moves neither
            expected[f"{name}.features"] = scorer.features(pairs)
            expected[f"{name}.vectors"] = scorer.encode([left for left, _ in pairs[::2]])
    safetensors.numpy.save_file(expected, RELEASED / "expected.safetensors")


if __name__ == "__main__":
    {"spelled": pin_spelled, "released": pin_released}[sys.argv[1]]()
