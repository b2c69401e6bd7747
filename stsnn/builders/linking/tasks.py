"""The joins and groupings that the rule learns from."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.linking import tables, variants
from stsnn.builders.linking.made_up import MADE_UP, Maker
from stsnn.builders.linking.tables import Join, Row, Table, read_join, resized
from stsnn.builders.ranking.catalogues import listings, with_codes
from stsnn.builders.ranking.tasks import _linked as linked_texts
from stsnn.builders.ranking.train import FUNCTION_WORDS
from stsnn.runtime.engine import Floats

Encode = Callable[[Sequence[str]], Floats]

JOINS = ["join/electronics", "join/papers", "join/people"]
GROUPS = "group/preschools"
INTENTS = {"clinc150.pairs.tsv.gz": 150, "hwu64.pairs.tsv.gz": 64}
PARAPHRASES = [f"{name}.pairs.tsv.gz" for name in ("perspectrum", "tatoeba", "mqr")]
TITLES = ["products.txt.gz", "foods.txt.gz"]
CHATTER = ["circa.txt.gz", "sgd.txt.gz", "nlupp-hotels.txt.gz", "goemotions.txt.gz"]
WORDS = "wikipedia.txt.gz"
CORPUS_FILES = [*INTENTS, *PARAPHRASES, *TITLES, *CHATTER, WORDS]

_KINDS = ["people", "firms", "places", "products", "works"]
_SAME_INTENT = 0.8  # the cosine of two clusters' centres
_TINY = [1, 2, 2, 3, 3, 4, 5, 8, 12, 30]


class Tasks:
    def __init__(self, data: Path, corpus: CorpusFolder, seed: int) -> None:
        self._corpus, self._random = corpus, random.Random(seed)
        self._maker = Maker(corpus.texts(WORDS), self._random)
        self._names = [read_join(data, name) for name in tables.name_lists(data)]
        self._joins = [read_join(data, name) for name in JOINS]
        self._groups = tables.read_table(data, GROUPS)

    def text_joins(self, encode: Encode) -> Iterator[Join]:
        """Of one column."""
        rng = self._random
        for join in self._names:
            yield join._replace(left=join.left.sample(600, rng))
            partnered = join._replace(left=join.left.with_keys(set(join.right.keys)))
            yield resized(partnered, 400, 1500, rng, 0.55)
            yield self._with_copies(resized(partnered, 60, rng.choice([30, 100, 500]), rng))
        for join in (*self._joins, tables.split(GROUPS, self._groups, False, rng)):
            first = [0, 1, 3] if join.source == "join/people" else [0]
            left, right = (side.select(first).as_texts() for side in join[1:])
            for things in (100, 2000):
                yield resized(Join(join.source, left, right), min(400, 2 * things), things, rng)
        for turn in range(45):
            join = self._made_up_join(_KINDS[turn % 5], 150, rng.choice([50, 300, 1500]))
            shown = list(range(rng.randint(1 + (turn % 5 == 0), 2)))
            join = Join(join.source, *(side.select(shown).as_texts() for side in join[1:]))
            yield self._with_spellings(join) if turn % 3 == 0 else join
        for name in TITLES:
            titles = self._corpus.texts(name)
            for count, coded in ((60, 0.5), (600, 0), (600, 0.8)):
                pairs = listings(titles, count, coded, rng)
                yield self._of_groups(name, [list(pair) for pair in pairs], 1, 200)
        yield from self._questions(encode)
        for turn in range(600):
            join = self._tiny_join(_KINDS[turn % 5])
            shown = [0, 1][: 1 + (turn % 5 == 0 or turn % 2)]
            join = Join(join.source, *(side.select(shown).as_texts() for side in join[1:]))
            yield self._with_spellings(join) if turn % 7 == 0 else join

    def joins(self) -> Iterator[Join]:
        """Of several columns."""
        rng = self._random
        for turn in range(10):
            for join in (*self._joins, tables.split(GROUPS, self._groups, turn % 2 == 1, rng)):
                if turn % 3 == 2 and join.source != GROUPS:
                    join = Join(join.source, join.right.with_keys(set(join.left.keys)), join.left)
                sizes = (300, 1500) if turn < 6 else (60, 150) if turn < 9 else (10, 10)
                yield self._altered(resized(join, *sizes, rng), turn > 0)
        for turn in range(75):
            sizes = rng.choice([(40, 60), (200, 200), (200, 800)])
            yield self._altered(self._made_up_join(_KINDS[turn % 5], *sizes), turn % 4 == 0)
        for turn in range(24):
            yield self._altered(self._catalogues(TITLES[turn % 2]), turn % 3 == 0)
        for turn in range(600):
            yield self._tiny_join(_KINDS[turn % 5])

    def groupings(self) -> Iterator[tuple[str, Table]]:
        """Each with its source."""
        rng = self._random
        for turn in range(6):
            keys = sorted(set(self._groups.keys))
            table = self._groups.with_keys(set(rng.sample(keys, rng.choice([30, 300]))))
            yield GROUPS, table.select([[0, 1, 2, 3], [0, 1], [0]][turn % 3])
        for join in self._joins * 2 + self._names[::2]:
            join = self._altered(resized(join, 120, 250, rng), True)
            yield join.source, join.left.plus(join.right)
        for turn in range(540):
            fields = self._maker.schema(kind := [*_KINDS, "firms"][turn % 6])
            if fields[0].near and rng.random() < (0.7 if kind in ("firms", "people") else 0.25):
                fields = fields[:1]
            rows = rng.choice([100, 300, 600] if turn < 96 else [4, 8, 12, 20, 40])
            yield MADE_UP, self._maker.repeats(fields, rows, self._noise())

    def _noise(self) -> float:
        return self._random.choice([0.1, 0.25, 0.5, 0.8])

    def _made_up_join(self, kind: str, left_rows: int, right_rows: int) -> Join:
        return self._maker.join(self._maker.schema(kind), left_rows, right_rows, self._noise())

    def _catalogues(self, source: str) -> Join:
        """Two shops word their titles differently, and each writes its own descriptions."""
        rng, titles = self._random, self._corpus.texts(source)
        words = [word for title in rng.sample(titles, 300) for word in title.split()]
        pairs = listings(titles, rng.choice([150, 600]), rng.choice([0, 0.5, 0.9, 0.9]), rng)
        prices = [rng.lognormvariate(4, 1.2) for _ in pairs]
        facts = [rng.choices(words, k=30) for _ in pairs]

        def shop(side: int) -> Table:
            length, repeats = rng.choice([4, 12, 40]), rng.random() < 0.4
            described, priced = rng.uniform(0.4, 1), rng.uniform(0.3, 1)
            spread, rows = rng.choice([0, 0.1, 0.3]), list[Row]()
            for pair, price, known in zip(pairs, prices, facts, strict=True):
                told = rng.sample(known + rng.choices(words, k=50), rng.randint(1, length))
                about = " ".join([pair[side]] * repeats + told) * (rng.random() < described)
                cost = f"{price * rng.lognormvariate(0, spread):.2f}" * (rng.random() < priced)
                rows.append((pair[side], about, cost))
            return Table(rows, list(map(str, range(len(rows)))))

        return resized(Join(source, shop(0), shop(1)), 200, len(pairs), rng, 0.3)

    def _tiny_join(self, kind: str) -> Join:
        """In some, a left row lacks the one cell that tells two right rows apart.

        In others, it shares cells with a right row by chance, which few rows cannot show.
        """
        rng, fields = self._random, self._maker.schema(kind)
        join = self._maker.join(fields, rng.randint(1, 8), rng.choice(_TINY), self._noise())
        if rng.random() < 0.5:
            for row in self._maker.things(fields, rng.randint(1, 2)):
                twins = Table([row, (row[0], fields[1].new(), *row[2:])], [f"{row}", f"{row} too"])
                asked = Table([(row[0], "", *row[2:])], [rng.choice(twins.keys)])
                join = Join(join.source, join.left.plus(asked), join.right.plus(twins))
        for row in join.right.sample(rng.choice([0, 1, 1, 2, 3]), rng).rows:
            is_kept = [False, *(rng.random() < 0.7 for _ in fields[1:])]
            if rng.random() < 0.25:
                is_kept = [True] + [False] * len(fields[1:])
            cells = (
                own if kept else x.new() for own, kept, x in zip(row, is_kept, fields, strict=True)
            )
            if (other := tuple(cells))[:2] != row[:2] and all(row[:2]):
                join = join._replace(left=join.left.plus(Table([other], [""])))
        return join

    def _altered(self, join: Join, is_altered: bool) -> Join:
        """With fewer columns, blank cells or cells in the wrong column."""
        rng, sides, width = self._random, list(join[1:]), len(join.left.rows[0])
        if is_altered and width > 1:
            kept = [
                0,
                *sorted(rng.sample(range(1, width), rng.randint(width // 3 or 1, width - 1))),
            ]
            change = rng.choice([tables.misplaced, tables.blanked])
            sides = [change(side.select(kept), rng.choice([0, 0.2, 0.5]), rng) for side in sides]
        return Join(join.source, *sides)

    def _with_copies(self, join: Join) -> Join:
        """The lists of names have no left row that equals its partner. Most real joins do."""
        return join._replace(left=join.left.plus(join.right.sample(20, self._random)))

    def _with_spellings(self, join: Join) -> Join:
        """Half the right texts are there again, with other punctuation or short forms."""
        rng, right = self._random, join.right
        for _ in range(rng.randint(1, 3)):
            some = join.right.sample(1 + len(join.right.rows) // 2, rng)
            rows: list[Row] = [
                (variants.punctuated(variants.respelled(text, rng), rng),) for (text,) in some.rows
            ]
            right = right.plus(some._replace(rows=rows))
        return join._replace(right=right)

    def _also_reworded(self, join: Join) -> list[Join]:
        """The join, and a copy that also has half its right texts with other function words.

        The two have the same answers, which teaches that such wordings change nothing.
        """
        rng, words = self._random, FUNCTION_WORDS.split()
        some = join.right.sample(1 + len(join.right.rows) // 2, rng)
        times = rng.choice([1, 1, 1, 4])
        some = Table(some.rows * times, some.keys * times)
        rows: list[Row] = [
            (" ".join(rng.choice([x, rng.choice(words)]) if x in words else x for x in own),)
            for own in (text.split() for (text,) in some.rows)
        ]
        return [join, join._replace(right=join.right.plus(some._replace(rows=rows)))]

    def _with_ties(self, join: Join) -> Join:
        """Some right texts are there twice, for two cases that the queries do not tell apart."""
        rng, right = self._random, Table([], [])
        for (text,), key in zip(*join.right, strict=True):
            rows, keys = list[Row]([(text,)]), [key]
            if rng.random() < 0.5:
                cut, words = text.rstrip("?.!"), self._maker.cases()
                rows = [(f"{cut} {own}{text[len(cut) :]}",) for own in words]
                keys = rng.sample([key, f"{key} too"], 2)
            right = right.plus(Table(rows, keys))
        return join._replace(right=right)

    def _questions(self, encode: Encode) -> Iterator[Join]:
        rng = self._random
        chatter = [text for name in CHATTER for text in rng.sample(self._corpus.texts(name), 900)]
        for name, count in INTENTS.items():
            intents, cosines = _intents(linked_texts(self._corpus, name, rng), count, encode)
            # Many short tasks: with a few long ones, their draws would set the odds of a match.
            for turn in range(240):
                is_small = turn >= 120
                # One shop's questions are about few topics, and so are those that it lacks.
                near = (
                    np.argsort(-rng.choice(cosines))
                    if turn % 3
                    else rng.sample(range(count), count)
                )
                size = rng.choice(_TINY[1:] if is_small else [15, 30, 50])
                some = [intents[at] for at in _distinct(near, cosines)[:size]]
                examples = rng.choice([1, 1, 2, 4] if is_small else [1, 3, 10, 20, 30])
                join = self._of_groups(name, some, examples, 12 if is_small else 60)
                left = self._chatty(join.left, chatter)
                share = rng.choice([0, 0.2, 0.5] * 3 + [2])  # the last is a list of topics
                join = Join(name, self._typed(left, share), self._typed(join.right, share / 2))
                yield from self._also_reworded(join) if is_small else [join]
            for _ in range(300):  # a short FAQ is mostly asked about topics that it lacks
                order = [intents[at] for at in _distinct(rng.sample(range(count), count), cosines)]
                size = rng.choice(_TINY[3:-1])
                join = self._of_groups(name, order[:size], rng.choice([1, 1, 2]), 8)
                others: list[Row] = [(rng.choice(texts),) for texts in order[size : size + 20]]
                left = join.left.plus(Table(others, [""] * len(others)))
                yield from self._also_reworded(join._replace(left=left))
        for name in PARAPHRASES:
            groups = linked_texts(self._corpus, name, rng)
            worded = sorted(groups, key=len)[-200:]
            for count in (*_TINY[1:] * 2, 100, 500):
                join = self._of_groups(name, rng.sample(groups, min(count, len(groups))), 1, 250)
                yield self._with_copies(join) if count % 2 else join
            for count in _TINY[1:] * 2:
                yield self._of_groups(name, rng.sample(worded, min(count, len(worded))), 5, 15)
                yield self._with_ties(self._of_groups(name, rng.sample(groups, count), 1, 15))
            yield self._of_groups(name, with_codes(groups[:60], rng), 1, 100)

    def _chatty(self, asked: Table, chatter: list[str]) -> Table:
        """Some messages go on to say something else, and others, or their starts, say only that."""
        rng, longer = self._random, self._random.choice([0, 0.2, 0.5])
        rows = [
            (f"{x} {rng.choice(chatter)}" if rng.random() < longer else x,) for (x,) in asked.rows
        ]
        others = rng.sample(chatter, int(len(rows) * rng.choice([0, 0.2, 0.6])))
        starts = [(" ".join(text.split()[: rng.choice([1, 2, 3, 9, 20])]),) for text in others]
        return Table([*rows, *starts], asked.keys + [""] * len(starts))

    def _typed(self, table: Table, share: float) -> Table:
        """A `share` of the texts as people type into a chat: with typos, or as keywords alone."""
        rng, skipped, rows = self._random, set(FUNCTION_WORDS.split()), list[Row]()
        for (text,) in table.rows:
            if rng.random() < share:
                text = " ".join(word for word in text.split() if word not in skipped) or text
            rows.append((variants.typo(text, rng) if rng.random() < share else text,))
        return table._replace(rows=rows)

    def _of_groups(self, source: str, groups: list[list[str]], examples: int, asked: int) -> Join:
        """Up to `examples` texts of most groups are on the right, and others on the left."""
        rng, left, right = self._random, Table([], []), Table([], [])
        answered = rng.uniform(0.5, 1)
        for key, group in enumerate(groups):
            texts = rng.sample(group, len(group))
            cut = min(rng.randint((examples + 2) // 3, examples), len(texts) - 1)
            held = texts[:cut] * (key == 0 or rng.random() < answered)
            for table, own in ((left, texts[cut : cut + 10]), (right, held)):
                table.rows.extend((text,) for text in own)
                table.keys.extend([str(key)] * len(own))
        return Join(source, left.sample(asked, rng), right)


def _distinct(order: Iterable[int], cosines: list[Floats]) -> list[int]:
    """Without an intent that is so near an earlier one that the two may be halves of one."""
    kept: list[int] = []
    for at in order:
        if cosines[at][kept].max(initial=0) < _SAME_INTENT:
            kept.append(at)
    return kept


def _intents(
    chains: list[list[str]], count: int, encode: Encode
) -> tuple[list[list[str]], list[Floats]]:
    """The files pair texts of one intent, but do not name it, so long chains are clustered.

    Also gives each intent's cosines with the others.
    """
    chains = [chain for chain in chains if len(chain) >= 4]
    centres = np.stack([encode(chain).mean(axis=0) for chain in chains])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    labels = fcluster(ward(centres), count, "maxclust")
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    means = np.stack([centres[own].mean(axis=0) for own in members])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    return [[text for at in own for text in chains[at]] for own in members], list(means @ means.T)
