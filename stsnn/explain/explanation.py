"""What `Scorer.explain` returns."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Word:
    """`text` is the original text's `[start:end]`."""

    text: str
    start: int
    end: int


@dataclasses.dataclass(frozen=True)
class Link:
    """A word and its best match in the other text. `strength` is their similarity, up to 1."""

    left: Word
    right: Word
    strength: float


@dataclasses.dataclass(frozen=True)
class Contrast:
    """`kind` is "negation", "antonym", "number", "order" or "sign". The words show the contrast."""

    kind: str
    left: list[Word]
    right: list[Word]


@dataclasses.dataclass(frozen=True)
class Difference(Word):
    """A word of the "left" or the "right" text that lowers the equivalence.

    `strength` is up to 1. If this were the only difference, the equivalence would be 1 - strength.
    """

    side: str
    strength: float


@dataclasses.dataclass(frozen=True)
class Explanation:
    """`contributions` sum to `score - base`, where `base` is the score if all features were 0."""

    texts: tuple[str, str]
    score: float
    base: float
    contributions: dict[str, float]
    alignment: list[Link]
    unmatched_left: list[Word]
    unmatched_right: list[Word]
    contrasts: list[Contrast]
    equivalence: float
    differences: list[Difference]  # strongest first

    def main_contributions(self, count: int = 10) -> list[tuple[str, float]]:
        """The largest contributions that do not round to 0.00, and then the sum of the others."""
        ranked = sorted(self.contributions.items(), key=lambda item: -abs(item[1]))
        shown = [item for item in ranked[:count] if abs(item[1]) >= 0.005]
        rest = sum(value for _, value in ranked[len(shown) :])
        return (
            [*shown, (f"{len(ranked) - len(shown)} others", rest)] if abs(rest) >= 0.005 else shown
        )
