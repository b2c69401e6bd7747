"""A join's doubtful rows go to a review file, and a person's answers come back from it."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stsnn.errors import InputError
from stsnn.files import review, writing
from stsnn.files.review import Line, Pair, Review, read_review
from stsnn.files.row_keys import RowKeys
from stsnn.files.tables import Table
from stsnn.jobs.match import PREFIX
from stsnn.records.review import Reviewed
from stsnn.search.hits import Hits

RowPair = tuple[int, int]  # from 0, in the left table and the right


@dataclasses.dataclass(frozen=True)
class ReviewFiles:
    """What `--review` and `--reviewed` name. No answer is ever written over."""

    target: Path | None
    earlier: Review
    stamp: tuple[int, int] | None  # of the target, when it was read

    @classmethod
    def opened(
        cls, target: Path | None, reviewed: Path | None, inputs: Sequence[Path], output: object
    ) -> "ReviewFiles":
        for path in filter(None, (target, reviewed)):
            if isinstance(output, Path) and _is_same(path, output):
                raise InputError("the joined rows and the review need two different files")
        if target is None:
            return cls(None, read_review(reviewed) if reviewed else Review(), None)
        writing.check_output(target, *inputs)
        stamp = _stamp(target)
        if reviewed and _is_same(target, reviewed):  # so one command serves every round
            return cls(target, read_review(target) if stamp else Review(), stamp)
        earlier = read_review(reviewed) if reviewed else Review()
        if stamp:
            _check_replaceable(target, earlier)
        return cls(target, earlier, stamp)


class Reviewer:
    def __init__(
        self, files: ReviewFiles, left: Table, right: Table, columns: Sequence[tuple[int, int]]
    ) -> None:
        """`columns` are the pairs that are compared."""
        self._files, self._tables, self._columns = files, (left, right), columns
        self._keys = [
            RowKeys(table, [pair[side] for pair in columns])
            for side, table in enumerate(self._tables)
        ]
        self._found = [(line, self._rows_of(line.pair)) for line in files.earlier.lines]

    def answers(self, one_to_one: bool) -> Reviewed:
        """The answers whose two rows are still in the inputs."""
        earlier, answers, lost = self._files.earlier, dict[RowPair, Line](), []
        partners: dict[tuple[int, int], Line] = {}  # by side and row
        for line, rows in self._found:
            if line.answer is None:
                continue
            if rows is None:
                lost.append(line)
            elif (first := answers.setdefault(rows, line)).answer != line.answer:
                raise InputError(f"{earlier.where(first, line)}: one pair has both yes and no")
            elif one_to_one and line.answer and first is line:
                for side in enumerate(rows):
                    if (first := partners.setdefault(side, line)) is not line:
                        reason = "two lines say yes to one row, which --one-to-one cannot keep"
                        raise InputError(f"{earlier.where(first, line)}: {reason}")
        if lost:
            logging.getLogger("stsnn").warning(
                "%s: answers not used, as one of their rows has changed or is gone: %s",
                earlier.where(*lost),
                f"{len(lost):,}",
            )
        left, right = np.array(list(answers), np.intp).reshape(-1, 2).T
        return Reviewed(left, right, np.array([line.answer for line in answers.values()], bool))

    def write(self, asked: Hits) -> None:
        """The pairs to ask about, and then each earlier line that has an answer or a note."""
        target, shown = self._files.target, self._shown()
        assert target is not None
        if _stamp(target) != self._files.stamp:
            raise InputError(f"{target} was saved during the run, and is left as it is; run again")
        pairs = zip(asked.queries.tolist(), asked.rows.tolist(), strict=True)
        lines: dict[object, dict[str, Any]] = {
            rows: self._cells(rows, shown) | {review.PROBABILITY: round(probability, 3)}
            for rows, probability in zip(pairs, asked.probability.tolist(), strict=True)
        }
        for line, rows in self._found:
            notes = {name: cell for name, cell in line.cells.items() if name not in shown}
            if line.answer is None and not notes and (line.pair or not line.cells):
                continue
            cells = self._cells(rows, shown) if rows else line.cells | _id_cells(line.pair)
            kept = lines.setdefault(rows or line.place, cells)
            kept |= notes
            if line.answer is not None:
                kept[review.CORRECT] = "yes" if line.answer else "no"
        review.write_review(target, list(shown), [*lines.values()], self._files.earlier.delimiter)

    def _rows_of(self, pair: Pair | None) -> RowPair | None:
        if pair is None:
            return None
        left, right = self._keys[0].row_of(pair.left_key), self._keys[1].row_of(pair.right_key)
        return None if left is None or right is None else (left, right)

    def _shown(self) -> dict[str, tuple[int, int]]:
        """Each column's side and position. The compared ones come first, beside each other."""
        names = [table.source.schema.names for table in self._tables]
        every = [(side, at) for side, own in enumerate(names) for at in range(len(own))]
        labels = [PREFIX * side + (names[side][at] or f"column{at + 1}") for side, at in every]
        free = dict(zip(every, review.free_fields(labels), strict=True))
        compared = [column for pair in self._columns for column in enumerate(pair)]
        return {free[column].name: column for column in [*compared, *every]}

    def _cells(self, rows: RowPair, shown: dict[str, tuple[int, int]]) -> dict[str, Any]:
        (left, right), tables = rows, self._tables
        pair = Pair(
            tables[0].rows.places[left],
            self._keys[0].key_of(left),
            tables[1].rows.places[right],
            self._keys[1].key_of(right),
        )
        cells = {
            name: tables[side].texts(at)[rows[side]].as_py() for name, (side, at) in shown.items()
        }
        return cells | _id_cells(pair)


def _id_cells(pair: Pair | None) -> dict[str, Any]:
    if pair is None:
        return {}
    places = {review.LEFT_ROW: pair.left_place, review.RIGHT_ROW: pair.right_place}
    return {**places, review.PAIR_ID: str(pair)}


def _check_replaceable(target: Path, earlier: Review) -> None:
    def answers(own: Review) -> set[object]:
        return {(x.pair.left_key, x.pair.right_key, x.answer) for x in own.answered() if x.pair}

    try:
        held = read_review(target)
    except InputError as error:
        raise InputError(f"{error}; it may hold answers, so --review leaves it alone") from error
    if answers(held) - answers(earlier):
        advice = f"to use and keep them, pass --reviewed {target}; or choose another name"
        raise InputError(f"{target} holds answers that --review would write over; {advice}")


def _is_same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
