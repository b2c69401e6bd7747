"""Made-up pairs of catalogues: the same items, as two shops would list them."""

import dataclasses
import random
import string
from collections.abc import Sequence

_COLOURS = ["black", "white", "silver", "red", "blue", "green", "grey", "pink", "brown", "gold"]
_UNITS = ["gb", "mm", " oz", " in", " ft", "w", " pack", " ml", ".0"]


@dataclasses.dataclass(frozen=True)
class _Item:
    words: tuple[str, ...]  # the brand first
    details: tuple[str, str]  # a colour and a size; either may be empty
    code: tuple[str, ...]  # runs of letters and of digits; there may be none


def listings(
    titles: Sequence[str], count: int, coded: float, generator: random.Random
) -> list[tuple[str, str]]:
    """Two listings of each of about `count` items. A share `coded` of them has a model code.

    Items come in families that differ in a detail or a word, as a real catalogue's near misses do.
    """
    words = [word for title in titles for word in title.replace(",", " ").split()]
    start = generator.randrange(len(titles))
    items: dict[_Item, None] = {}
    while len(items) < count:
        start += generator.randint(1, 3)  # sorted titles that lie close are alike
        item = _Item(
            tuple(titles[start % len(titles)].replace(",", " ").split()[:12]),
            (_colour(generator), _size(generator)),
            _code(generator) if generator.random() < coded else (),
        )
        for _ in range(generator.choice([1, 1, 2, 3, 5, 8])):
            items[item] = None
            item = _sibling(item, words, generator)
    return [(_listed(item, words, generator), _listed(item, words, generator)) for item in items]


def with_codes(groups: Sequence[Sequence[str]], generator: random.Random) -> list[list[str]]:
    """Each group of paraphrases a few times over, and each time about another code."""
    coded = []
    for group in groups:
        for _ in range(generator.randint(1, 5)):
            code, texts = _code(generator), [text.split() for text in group[:2]]
            for words in texts:
                words.insert(generator.randint(1, len(words)), _written(code, generator))
            coded.append([" ".join(words) for words in texts])
    return coded


def _colour(generator: random.Random) -> str:
    return generator.choice(_COLOURS) * (generator.random() < 0.5)


def _size(generator: random.Random) -> str:
    size = f"{int(generator.lognormvariate(2.5, 1.3)) + 1}{generator.choice(_UNITS)}"
    return size * (generator.random() < 0.5)


def _letters(count: int, generator: random.Random) -> str:
    return "".join(generator.choices(string.ascii_lowercase, k=count))


def _code(generator: random.Random) -> tuple[str, ...]:
    shape = generator.choice(["ad", "ad", "aad", "ada", "aada", "adad", "dad", "d", "dd", "adada"])
    least = 4 if shape == "d" else 1
    return tuple(
        _letters(generator.randint(1, 3), generator)
        if kind == "a"
        else str(generator.randrange(10 ** (least - 1), 10 ** generator.randint(least, least + 3)))
        for kind in shape
    )


def _sibling(item: _Item, words: Sequence[str], generator: random.Random) -> _Item:
    code, own, (colour, size) = list(item.code), list(item.words), item.details
    if code:
        at = generator.randrange(len(code) // 2, len(code))
        place = generator.randrange(len(code[at]))
        new = generator.choice(string.digits if code[at].isdigit() else string.ascii_lowercase)
        code[at] = code[at][:place] + new + code[at][place + 1 :]
    change = generator.random()
    if change < 0.25:
        colour = generator.choice(_COLOURS)
    elif change < 0.5:
        size = _size(generator)
    elif change < 0.85 or not code:
        own[generator.randrange(len(own))] = generator.choice(words)
    return _Item(tuple(own), (colour, size), tuple(code))


def _listed(item: _Item, words: Sequence[str], generator: random.Random) -> str:
    keeps = generator.uniform(0.45, 1)
    own = [_respelled(word, generator) for word in item.words[1:] if generator.random() < keeps]
    added = generator.choices(words, k=generator.choice([0, 0, 0, 1, 2, 3, 8]))
    for word in [detail for detail in item.details if generator.random() < 0.75]:
        own.insert(generator.randint(0, len(own)), word)
    if generator.random() < 0.5:
        cut = generator.randint(0, len(own))
        own = own[cut:] + own[:cut]
    own = [*item.words[: generator.random() < 0.92], *own, *added]
    if item.code and generator.random() < 0.85:
        for place in generator.sample([1, len(own) + 1], generator.choice([1, 1, 2])):
            own.insert(place, _written(item.code, generator))
    if item.code and generator.random() < 0.2:
        own.append(str(generator.randrange(10**4, 10**8)))  # the shop's own number
    return " ".join(filter(None, own)) or item.words[0]


def _respelled(word: str, generator: random.Random) -> str:
    change = generator.random()
    if len(word) < 5 or change > 0.12:
        return word
    at = generator.randrange(2, len(word) - 1)
    if change < 0.04:
        return word[: max(at, 3)]
    if change < 0.06:
        return word[0] + "".join(letter for letter in word[1:] if letter not in "aeiou")
    return word[:at] + (" " if change < 0.08 else "") + word[at + (change >= 0.08) :]


def _written(code: Sequence[str], generator: random.Random) -> str:
    runs, change = list(code), generator.random()
    if change < 0.12:
        runs.append(_letters(generator.randint(1, 2), generator))
    elif change < 0.22 and len(runs) > 2:
        del runs[0 if runs[-1].isdigit() else -1]
    gaps = generator.choices(["", "-", " ", "/"], [14, 5, 1.5, 0.5], k=len(runs))
    return "".join(run + gap for run, gap in zip(runs, gaps, strict=True)).rstrip("- /")
