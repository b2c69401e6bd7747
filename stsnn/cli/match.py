"""`stsnn match`."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stsnn.cli import options
from stsnn.cli.model_options import OnEngine
from stsnn.cli.outputs import report_renamed
from stsnn.cli.reading_options import TextFiles
from stsnn.cli.start_up import trim_start_up

if TYPE_CHECKING:
    from stsnn.jobs.join import JoinCounts
    from stsnn.jobs.match import MatchCounts


@options.with_groups
def match(
    left: Annotated[
        Path,
        typer.Argument(
            metavar="LEFT",
            help="The rows to find matches for: a table, or one text per line. "
            "Use - for standard input.",
        ),
    ],
    right: Annotated[Path, typer.Argument(metavar="RIGHT", help="The rows to choose from.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write the joined rows as .tsv, .csv, .jsonl, .parquet or .xlsx.",
        ),
    ] = None,
    columns: Annotated[
        list[Any] | None,
        options.repeated_pair(
            "A column of LEFT and one of RIGHT to compare: names, or positions from 1. "
            "Repeat it for several."
        ),
    ] = None,
    same: Annotated[
        list[Any] | None,
        options.repeated_pair("A column of LEFT and one of RIGHT that must be equal. Repeatable."),
    ] = None,
    min_probability: Annotated[
        float | None,
        typer.Option(
            metavar="P",
            min=0,
            max=1,
            help="The minimum probability of a match. 0.5 suits most joins.",
        ),
    ] = None,
    review: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also write the doubtful rows here, for a person to mark yes or no.",
        ),
    ] = None,
    reviewed: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Use the answers in this review file. It may be the same file as --review.",
        ),
    ] = None,
    top_k: Annotated[
        int, typer.Option(metavar="K", min=1, help="Write up to K matches, one per row.")
    ] = 1,
    min_score: Annotated[
        float | None,
        typer.Option(metavar="S", max=5, help="The minimum score of a match, from 0 to 5."),
    ] = None,
    one_to_one: Annotated[
        bool, typer.Option("--one-to-one", help="Use each row of RIGHT at most once.")
    ] = False,
    *,
    model: OnEngine,
    form: TextFiles,
    skip_errors: options.SkipErrors = False,
) -> None:
    """Join each row of LEFT to its best match in RIGHT.

    Without -o, the rows are printed as TSV.
    """
    trim_start_up()
    paths, target, pairs = (left, right), output or sys.stdout.buffer, columns or []
    first, second = (
        dataclasses.replace(reading, role="match", columns=(pairs[0][side],) if pairs else None)
        for side, reading in enumerate(form.readings(paths))
    )
    basics = top_k, min_score, one_to_one, skip_errors
    if pairs[1:] or same or min_probability is not None or review or reviewed:
        from stsnn.jobs.join import JoinOptions, join_files
        from stsnn.records.matcher import Matcher

        matcher = Matcher(model.stored(), model.runner(), model.domain)
        settings = JoinOptions(*basics, pairs, same or [], min_probability, review, reviewed)
        _report_join(join_files(matcher, paths, target, (first, second), settings), reviewed)
        return
    from stsnn.jobs.match import MatchOptions, match_files
    from stsnn.search.match import index_builder

    build = index_builder(model.stored(), model.runner(), model.domain)
    counts = match_files(build, paths, target, (first, second), MatchOptions(*basics))
    _report_columns(counts)
    _say(f"matched {counts.matched:,} of {counts.rows:,} rows")
    if counts.skipped:
        _say(f"rows of either file not compared: {counts.skipped:,}")


def _report_columns(counts: "MatchCounts") -> None:
    for name, column in counts.guessed.items():
        _say(f"{name}: took {column!r} as the text; --columns A B chooses")
    report_renamed(counts.renamed)


def _report_join(counts: "JoinCounts", reviewed: Path | None) -> None:
    _report_columns(counts)
    if counts.skipped:
        _say(f"rows of either file with a cell that was not compared: {counts.skipped:,}")
    if reviewed:
        _say(f"answers used from {reviewed}: {counts.answers:,}")
    if counts.doubtful_joined:
        _say(f"doubtful rows that are joined in the output: {counts.doubtful_joined:,}")
    if counts.unlikely_joined:
        advice = "--min-probability 0.5 leaves them empty"
        _say(
            f"rows with no match that are joined all the same: {counts.unlikely_joined:,}; {advice}"
        )
    rest = counts.rows - counts.matched - counts.doubtful
    _say(
        f"{counts.matched:,} matched, {counts.doubtful:,} doubtful "
        f"and {rest:,} with no match, of {counts.rows:,} rows"
    )


def _say(message: str) -> None:
    typer.echo(f"stsnn: {message}", err=True)
