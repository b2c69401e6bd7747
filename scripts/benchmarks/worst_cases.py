"""The slowest pairs known within the limit on a text's size.

    python -m scripts.benchmarks.worst_cases [MODEL]

prints the CPU milliseconds that each takes, and fails if one is over `MOST_MILLISECONDS`.
"""

import itertools
import random
import string
import sys
import time
from collections.abc import Iterable

import numpy as np

import stsnn
from stsnn.storage.arrays import read_stored
from stsnn.storage.manifest import find_checkpoint

MAX_BYTES = 8192
MOST_MILLISECONDS = 50


def _filled(words: Iterable[str], gap: str = " ") -> str:
    text = gap.join(itertools.islice(itertools.cycle(words), MAX_BYTES))
    return text.encode()[:MAX_BYTES].decode(errors="ignore")


def _spelled(start: str, letters: str, length: int) -> list[str]:
    return [start + "".join(rest) for rest in itertools.product(letters, repeat=length)]


def _unopposed_words(model: str) -> list[str]:
    """Shortest first. Each has an antonym, but none among them, so no search ends early."""
    cues = read_stored(find_checkpoint(model)).parts["table.cues"]
    words = cues["spellings"].tobytes().decode().split("\n")
    rows = np.repeat(np.arange(len(words)), cues["row_sizes"])
    antonyms: dict[str, set[str]] = {}
    for row, column in zip(rows, cues["columns"], strict=True):
        antonyms.setdefault(words[row], set()).add(words[column])
        antonyms.setdefault(words[column], set()).add(words[row])
    chosen: list[str] = []
    for word in sorted(antonyms, key=len):
        if len(chosen) < MAX_BYTES // 2 and antonyms[word].isdisjoint(chosen):
            chosen.append(word)
    return chosen


def worst_pairs(model: str = "default") -> dict[str, tuple[str, str]]:
    generator = random.Random(0)

    def drawn(words: Iterable[str], gap: str = " ") -> str:
        return _filled(generator.choices(list(words), k=MAX_BYTES), gap)

    opposed = _unopposed_words(model)
    symbols, consonants = "+=<>|~^$", "bcdfghjklmnpqrstvwxz"
    numbers = ["one", "two", "six", "ten", "twenty", "hundred", "thousand", "million", "and"]
    ideographs = [chr(code) for code in range(0x4E00, 0x6000)]
    return {
        "one letter": (_filled("a"), _filled("b")),
        "one word": (_filled(["the"]), _filled(["the"])[:-3] + "cat"),
        "one pair of antonyms": (_filled(["up"]), _filled(["down"])),
        "letters and digits": (_filled(["a1"], ""), _filled(["1a"], "")),
        "other letters and digits": (_filled(["a1"], ""), _filled(["b2"], "")),
        "one symbol": (_filled("+", ""), _filled("=", "")),
        "one mark": (_filled("!", ""), _filled("?", "")),
        "shuffled symbols": (drawn(symbols, ""), drawn(symbols, "")),
        "other symbols": (drawn(symbols[:4], ""), drawn(symbols[4:], "")),
        "control characters": (_filled("\x01", ""), _filled("\x02", "")),
        "emoji": (drawn("🙂🙃😀😢", ""), drawn("🚗🚕🚙🚌", "")),
        "ideographs": (drawn(ideographs, ""), drawn(ideographs, "")),
        "accents": (_filled("é"), "e" + "\u0301" * 4095),
        "ligatures": (_filled("½ﬃ…", ""), _filled("¼ﬄ‼", "")),
        "unknown words that begin alike": (
            drawn(_spelled("q", consonants[:10], 1) + _spelled("q", consonants[:10], 2)),
            drawn(_spelled("q", consonants[10:], 1) + _spelled("q", consonants[10:], 2)),
        ),
        "initials": (_filled(["qq", "qqq", "qqqqqq"]), _filled(["q"])),
        "initials among function words": (_filled(["aq"]), _filled(["a"])),
        "words run together": (_filled(["qzqz"]), _filled(["qz"])),
        "abbreviations": (drawn(_spelled("s", consonants, 2)), _filled(["strengths", "sixths"])),
        "words that have antonyms": (_filled(opposed[::2]), _filled(opposed[1::2])),
        "number words": (drawn(numbers), drawn(numbers)),
        "distinct numbers": (
            _filled(map(str, range(0, 5000, 2))),
            _filled(map(str, range(1, 5000, 2))),
        ),
        "one number in many forms": (
            _filled(_spelled("1", consonants, 3)),
            _filled(_spelled("1", consonants, 3)[::-1]),
        ),
        "one long word": (drawn(string.ascii_lowercase, ""), drawn(string.ascii_lowercase, "")),
        "reversed words": (_filled(opposed), " ".join(_filled(opposed).split()[::-1])),
        "8,192 words against 100": (drawn(symbols, ""), drawn(symbols, "")[:100]),
        "8,192 words against 300": (drawn(symbols[:4], ""), drawn(symbols[4:], "")[:300]),
        "8,192 words against 1": (drawn(symbols, ""), "a"),
    }


def milliseconds(scorer: stsnn.Scorer, pair: tuple[str, str]) -> float:
    """CPU time for the score and then the equivalence, in the slower order: the best of three."""

    def taken(ordered: tuple[str, str]) -> float:
        start = time.process_time()
        scorer.predict([ordered])
        scorer.equivalence([ordered])
        return 1000 * (time.process_time() - start)

    return max(min(taken(ordered) for _ in range(3)) for ordered in (pair, pair[::-1]))


if __name__ == "__main__":
    chosen_model = sys.argv[1] if len(sys.argv) > 1 else "default"
    native = stsnn.load(chosen_model, device="cpu", engine="native")
    times = {name: milliseconds(native, pair) for name, pair in worst_pairs(chosen_model).items()}
    for name in sorted(times, key=times.__getitem__, reverse=True):
        print(f"{times[name]:6.1f}  {name}")
    sys.exit(max(times.values()) > MOST_MILLISECONDS)
