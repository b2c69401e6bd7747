"""Joining and grouping people by name, street and town, at two sizes."""

import random
from pathlib import Path

from benchmarks.common import Arguments, Rows, in_own_process, with_costs

_LARGE, _SMALLER = 100_000, 10
_COLUMNS = ["name", "street", "town"]

People = list[tuple[str, ...]]


def measure(arguments: Arguments) -> Rows:
    rows, large = {}, min(arguments.rows, _LARGE)
    for title, job in (("joining", _join), ("grouping", _group)):
        counts = large // _SMALLER, large
        before, after = (in_own_process(job, count, arguments) for count in counts)
        rows[f"{title} {counts[0]:,} rows"] = before
        rows[f"{title} {large:,} rows"] = after | {
            f"growth in {unit}": after[unit] / before[unit] for unit in ("seconds", "CPU seconds")
        }
    return rows


def _join(count: int, arguments: Arguments) -> dict[str, float]:
    """Seven in ten left rows have a partner."""
    import stsnn

    generator, partners = random.Random(0), count * 7 // 10
    people = _people(arguments.data, 2 * count - partners, generator)
    left = _table(_mistyped(people[:partners] + people[count:], generator))
    right, scorer = _table(people[:count]), stsnn.load(arguments.models[0], arguments.device)
    hits, costs = with_costs(
        lambda: scorer.match(left, right, columns=_COLUMNS, min_probability=0.5)
    )
    found = [hit["corpus_id"] == row < partners for row, own in enumerate(hits) for hit in own]
    return costs | {"F1": 200 * sum(found) / (len(found) + partners)}


def _group(count: int, arguments: Arguments) -> dict[str, float]:
    """A person has two rows on average."""
    import stsnn

    generator = random.Random(0)
    people = _people(arguments.data, count // 2, generator)
    keys = generator.choices(range(len(people)), k=count)
    rows = _table(_mistyped([people[key] for key in keys], generator))
    scorer = stsnn.load(arguments.models[0], arguments.device)
    found, costs = with_costs(lambda: scorer.group(rows))

    from sklearn.metrics import pair_confusion_matrix  # after the peak is taken

    (_, wrong), (missed, right) = pair_confusion_matrix(keys, found.groups)
    return costs | {"F1": float(200 * right / (2 * right + wrong + missed))}


def _people(data: Path, count: int, generator: random.Random) -> People:
    """Each part is drawn from its column of FEBRL's table."""
    from stsnn.builders.linking.tables import read_table

    columns = list(zip(*read_table(data, "join/people.right").rows, strict=True))
    parts = [generator.choices(list(filter(None, columns[at])), k=count) for at in (0, 1, 2, 3, 5)]
    return [(f"{a} {b}", f"{c} {d}", town) for a, b, c, d, town in zip(*parts, strict=True)]


def _mistyped(people: People, generator: random.Random) -> People:
    """Three cells in ten have a typo, and one in twenty is blank."""
    from stsnn.builders.linking.variants import typo

    def cell(value: str) -> str:
        chance = generator.random()
        return "" if chance < 0.05 else typo(value, generator) if chance < 0.35 else value

    return [tuple(map(cell, row)) for row in people]


def _table(people: People) -> dict[str, list[str]]:
    return dict(zip(_COLUMNS, map(list, zip(*people, strict=True)), strict=True))
