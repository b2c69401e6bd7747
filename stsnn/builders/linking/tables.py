"""Tables whose true matches are known: the public ones, and altered copies of any."""

import csv
import gzip
import random
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from stsnn.errors import InputError

Row = tuple[str, ...]


class Table(NamedTuple):
    """Two rows are one thing if their keys are equal."""

    rows: list[Row]
    keys: list[str]

    def columns(self) -> list[pa.LargeStringArray]:
        return [pa.array(column, pa.large_string()) for column in zip(*self.rows, strict=True)]

    def take(self, places: list[int]) -> "Table":
        return Table([self.rows[at] for at in places], [self.keys[at] for at in places])

    def sample(self, count: int, generator: random.Random) -> "Table":
        return self.take(generator.sample(range(len(self.rows)), min(count, len(self.rows))))

    def with_keys(self, keys: set[str]) -> "Table":
        return self.take([at for at, key in enumerate(self.keys) if key in keys])

    def select(self, columns: list[int]) -> "Table":
        return self._replace(rows=[tuple(row[at] for at in columns) for row in self.rows])

    def as_texts(self) -> "Table":
        return self._replace(rows=[(" ".join(filter(None, row)),) for row in self.rows])

    def plus(self, other: "Table") -> "Table":
        return Table(self.rows + other.rows, self.keys + other.keys)


class Join(NamedTuple):
    source: str  # such as names/Drug. A figure for a table comes from a rule without that source.
    left: Table
    right: Table


def read_table(data: Path, name: str) -> Table:
    if not (path := data / f"records/{name}.csv.gz").is_file():
        raise InputError(f"{data} lacks records/{name}.csv.gz: see docs/joins.md#sources")
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return Table([tuple(row[:-1]) for row in rows], [row[-1] for row in rows])


def read_join(data: Path, name: str) -> Join:
    return Join(name, read_table(data, f"{name}.left"), read_table(data, f"{name}.right"))


def name_lists(data: Path) -> list[str]:
    paths = data.glob("records/names/*.left.csv.gz")
    return sorted(f"names/{path.name.split('.')[0]}" for path in paths)


def split(source: str, table: Table, is_repeated: bool, generator: random.Random) -> Join:
    """One table as a join. With `is_repeated`, the right side has several rows of a thing."""
    table, seen = table.sample(len(table.rows), generator), set()
    sides: tuple[list[int], list[int]] = [], []
    for at, key in enumerate(table.keys):
        sides[key not in seen or (is_repeated and generator.random() < 0.5)].append(at)
        seen.add(key)
    return Join(source, *map(table.take, sides))


def resized(
    join: Join, left_rows: int, things: int, generator: random.Random, least: float = 0.45
) -> Join:
    """At most so many left rows, and things on the right. `least` or more keep their partner."""
    left = join.left.sample(left_rows, generator)
    asked = sorted(set(left.keys) & set(join.right.keys))
    kept = generator.sample(asked, round(len(asked) * generator.uniform(least, 1)))[:things]
    others = sorted(set(join.right.keys) - set(asked))
    kept += generator.sample(others, min(len(others), things - len(kept)))
    return Join(join.source, left, join.right.with_keys(set(kept or asked[:1])))


def misplaced(table: Table, share: float, generator: random.Random) -> Table:
    """A `share` of the cells has moved to the end of its row's first cell."""
    rows = []
    for first, *others in table.rows:
        moved = [cell * (generator.random() < share) for cell in others]
        left = ("" if gone else cell for cell, gone in zip(others, moved, strict=True))
        rows.append((" ".join(filter(None, [first, *moved])), *left))
    return table._replace(rows=rows)


def blanked(table: Table, share: float, generator: random.Random) -> Table:
    rows = [(row[0], *(c * (generator.random() >= share) for c in row[1:])) for row in table.rows]
    return table._replace(rows=rows)
