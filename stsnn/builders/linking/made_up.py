"""Made-up tables of people, firms, places, products and works, with near misses and errors."""

import datetime
import itertools
import random
import string
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from stsnn.builders.linking import variants
from stsnn.builders.linking.tables import Join, Row, Table
from stsnn.builders.linking.variants import Variant, typo

MADE_UP = "made up"  # the source of these tables

_FUNCTION_WORDS = 40  # the commonest words, which would make listings read as prose
_FAMILY_SIZES = [1, 1, 1, 2, 2, 3, 5, 8]


class Field(NamedTuple):
    new: Callable[[], str]
    variants: Sequence[Variant]
    kept: float  # how often a near miss has the same value, as a household has one address
    changed: float = 0  # how often, at most, the same thing has quite another value
    near: Variant | None = None  # a near miss's value, where it is made from this one


class Maker:
    def __init__(self, sentences: Sequence[str], generator: random.Random) -> None:
        """Names and titles are drawn from the words of `sentences`."""
        self._random = generator
        words = Counter(w for text in sentences for w in text.split()[1:] if w.isalpha())
        ranked = [word for word, _ in words.most_common()]
        self._names = [w for w in ranked if w.istitle() and len(w) > 2 and w.lower() not in words]
        self._words = [word for word in ranked if word.islower()][_FUNCTION_WORDS:]

    def schema(self, kind: str) -> list[Field]:
        """Its first field names the thing."""
        rng, text = self._random, [typo, variants.shortened, variants.abbreviated]
        name, word = self._drawn(self._names, 50_000), self._drawn(self._words, 20_000)
        given, surname = self._drawn(self._names, 600), self._drawn(self._names, 20_000)
        road, maker = self._drawn(self._names, 2000), self._drawn(self._names, 60)

        def words(low: int, high: int) -> str:
            return " ".join(word() for _ in range(rng.randint(low, high)))

        def one_of(spellings: list[list[str]]) -> str:
            return rng.choice(spellings)[0]

        def firm() -> str:
            trades = [one_of(variants.TRADES) for _ in range(rng.choice([0, 1, 1, 2]))]
            own = [name() for _ in range(rng.choice([1, 1, 2]))] + [word().title()] * rng.randint(
                0, 1
            )
            return " ".join(own + trades + [one_of(variants.LEGAL_FORMS)] * (kind == "firms"))

        def street() -> str:
            side = [one_of(variants.DIRECTIONS)] * (rng.random() < 0.4)
            number = str(int(rng.lognormvariate(5, 1.7)) + 1)
            return " ".join([number, *side, road(), one_of(variants.STREETS)])

        def other_word(value: str, _: random.Random) -> str:
            parts = value.split()
            at = rng.choice([i for i, own in enumerate(parts) if own not in variants.FORMS] or [0])
            is_code = not parts[at].isalpha()
            parts[at] = parts[at][:-1] + self._digits(1) if is_code else rng.choice([name, word])()
            return " ".join(parts)

        def other_name(value: str, _: random.Random) -> str:
            return f"{name()} {value.partition(' ')[2]}"

        def with_site(value: str, _: random.Random) -> str:
            return rng.choice([f"{value}, {road()}", f"{value} {street()}", f"{value} ({road()})"])

        def other_number(value: str, _: random.Random) -> str:
            return f"{rng.randint(1, 999)} {value.partition(' ')[2]}"

        def longer(value: str, _: random.Random) -> str:
            more = rng.choice([name(), f"({name()})", words(1, 3), one_of(variants.TRADES)])
            return f"{value} {more}" if rng.random() < 0.75 else f"{more} {value}"

        def code() -> str:
            letters = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 3)))
            return f"{letters}-{self._digits(rng.randint(3, 5))}"

        def day() -> str:
            return str(datetime.date(1940, 1, 1) + datetime.timedelta(rng.randrange(25_000)))

        def next_code(value: str, _: random.Random) -> str:
            return value[:-2] + self._digits(2)

        respelled, reordered = variants.respelled, variants.reordered
        names = [*text, respelled, respelled, longer, longer]
        address = Field(street, [*text[:2], respelled, respelled, longer], 0.4, 0.15, other_number)
        town = Field(self._drawn(self._names, rng.choice([5, 50, 2000])), [typo, longer], 0.7, 0.2)
        zips = [self._digits(5) for _ in range(rng.choice([30, 3000]))]
        postcode = Field(self._drawn(zips, 3000), [typo], 0.6, 0.1)
        phone = Field(lambda: f"{zips[0][:3]}-{self._digits(7)}", [typo], 0.2, 0.3, next_code)
        category = Field(self._drawn(self._words, rng.choice([3, 12, 60])), [longer], 0.8, 0.9)
        date = Field(day, [typo, variants.other_day], 0.03, 0.05)
        year = Field(lambda: str(rng.randint(1990, 2020)), [], 0.4, 0.05)
        price = Field(lambda: f"{rng.lognormvariate(3.5, 1.2):.2f}", [variants.other_price], 0.2)
        about = Field(lambda: words(8, 30), [*text, longer, reordered], 0.3, 0.9, other_word)
        person = Field(
            lambda: f"{given()} {surname()}",
            [typo, typo, variants.initials, reordered],
            0.15,
            near=lambda value, _: f"{given()} {value.split()[-1]}",
        )
        if kind == "people":
            parts = [Field(given, [typo], 0.15, 0.1), Field(surname, [typo], 0.8, 0.1)]
            first = rng.choice([[person], parts])
            return first + rng.sample(
                [address, town, postcode, phone, date, date], rng.randint(1, 4)
            )
        if kind in ("firms", "places"):
            own: list[Variant] = [variants.other_legal_form] * 3 if kind == "firms" else [reordered]
            own += [variants.punctuated, variants.joined]
            near = other_word
            if kind == "firms" and rng.random() < 0.5:  # a firm's divisions and sites count as it
                own, near = [*own, *[variants.other_trade] * 3, with_site], other_name
            first = [Field(firm, names + own, 0.25, 0.05, near)]
            return first + rng.sample([address, town, postcode, phone, category], rng.randint(1, 4))
        if kind == "products":
            has_code = rng.random() < 0.6
            title = Field(
                lambda: f"{maker()} {words(2, 7)} {code() if has_code else self._digits(2)}",
                [*text, longer, longer, reordered],
                0,
                near=other_word,
            )
            brand, model = Field(maker, [longer], 1, 0.1), Field(code, [typo], 0, 0.1, next_code)
            return [title, *rng.sample([brand, model, price, category, about], rng.randint(1, 4))]
        title = Field(lambda: words(2, 9), [*text, longer, longer], 0.1, near=other_word)
        authors = Field(
            lambda: ", ".join(person.new() for _ in range(rng.randint(1, 4))),
            [variants.initials, variants.shortened, reordered, typo],
            0.7,
        )
        album = Field(lambda: words(1, 4), [longer, *text], 0.7, 0.5)
        return [title, *rng.sample([authors, album, year, category, price], rng.randint(1, 4))]

    def cases(self) -> list[str]:
        """Two phrases that narrow a question in different ways, such as to two towns."""
        rng = self._random
        pool = rng.choice([self._names[:2000], self._words[200:4000], list(map(str, range(2, 99)))])
        start = rng.choice(["in", "for", "on the", "with a", "at", "by"])
        return [f"{start} {word}" for word in rng.sample(pool, 2)]

    def things(self, fields: Sequence[Field], count: int) -> list[Row]:
        """Distinct rows, which come in families of near misses."""
        rng, rows = self._random, dict[Row, None]()
        has_family, is_near = rng.uniform(0.1, 1), rng.uniform(0, 0.7)
        while len(rows) < count:
            rows[row := tuple(field.new() for field in fields)] = None
            for _ in range(rng.choice(_FAMILY_SIZES) - 1 if rng.random() < has_family else 0):
                cells = [
                    value
                    if rng.random() < field.kept
                    else field.near(value, rng)
                    if field.near and rng.random() < is_near
                    else field.new()
                    for field, value in zip(fields, row, strict=True)
                ]
                rows[tuple(cells)] = None
        return list(rows)[:count]

    def writer(self, fields: Sequence[Field], noise: float) -> Callable[[Row], Row]:
        """One list's way to write things down. Each of its columns has its own rates of error."""
        rng = self._random
        rates = [
            (
                min(0.8, noise * rng.expovariate(1)),
                field.changed * rng.random() ** 2 * min(1, 4 * noise),
                rng.choice([0, 0, 0.03, 0.15, 0.5]) * (place > 0),
            )
            for place, field in enumerate(fields)
        ]

        def cell(value: str, field: Field, varied: float, changed: float, blank: float) -> str:
            if rng.random() < changed:
                value = field.new()
            for _ in range(3):
                if not field.variants or rng.random() >= varied:
                    break
                value = rng.choice(field.variants)(value, rng)
            return value * (rng.random() >= blank)

        return lambda row: tuple(
            cell(value, field, *own) for value, field, own in zip(row, fields, rates, strict=True)
        )

    def join(self, fields: Sequence[Field], left_rows: int, right_rows: int, noise: float) -> Join:
        """Left rows may lack a partner, and in some joins share one."""
        rng = self._random
        lost = rng.uniform(0.05, 0.5) if rng.random() < 0.85 else rng.uniform(0.5, 0.98)
        spare = max(1, round(min(left_rows, right_rows) * lost))
        things = self.things(fields, right_rows + spare)
        keys = rng.sample(range(len(things)), len(things))
        asked = keys[:left_rows]
        if len(asked) < left_rows or rng.random() < 0.2:
            asked = rng.choices(rng.sample(asked, 1 + len(asked) // 2), k=left_rows)
        tables = (
            self._table(things, own, self.writer(fields, rate))
            for own, rate in ((asked, noise), (keys[spare:], noise * rng.random()))
        )
        return Join(MADE_UP, *tables)

    def repeats(self, fields: Sequence[Field], rows: int, noise: float) -> Table:
        """Of few repeats, or many. In some tables a few things have most of the rows."""
        rng = self._random
        count = max(2, round(rows * rng.choice([0.05, 0.2, 0.5, 1, 3])))
        skew = rng.choice([0, 0, 0.7, 1.1])
        weights = [(rank + 1) ** -skew for rank in range(count)]
        keys = rng.choices(rng.sample(range(count), count), weights, k=rows)
        return self._table(self.things(fields, count), keys, self.writer(fields, noise))

    def _table(self, things: list[Row], keys: list[int], write: Callable[[Row], Row]) -> Table:
        return Table([write(things[key]) for key in keys], list(map(str, keys)))

    def _drawn(self, values: Sequence[str], count: int) -> Callable[[], str]:
        """Draws from `count` of the values, by Zipf's law."""
        pool = (
            values[:count] if count > 5000 else self._random.sample(values, min(count, len(values)))
        )
        sums = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(pool))))
        return lambda: self._random.choices(pool, cum_weights=sums)[0]

    def _digits(self, count: int) -> str:
        return str(self._random.randrange(10 ** (count - 1), 10**count))
