"""Scoring as a stage of Ray Data. See docs/ray.md."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from stsnn.errors import DependencyError, InputError, RowError
from stsnn.files.columns import text_columns
from stsnn.files.parquet import ParquetFile
from stsnn.files.reading import pairs_in
from stsnn.files.source import ReadOptions
from stsnn.files.writing import SCORE_FIELD, check_added
from stsnn.jobs.score import ScoreCounts, ScoreOptions, as_columns, block_scorer
from stsnn.runtime.domains import domain_positions
from stsnn.runtime.engines import device_for, runner_for
from stsnn.runtime.pairs import as_pairs
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.atomic import claiming, partial_for, write_errors

BATCH_ROWS = {"cpu": 32_768, "cuda": 262_144}
# Ray reads these as it is imported or started.
_PRIVATE_CLUSTER = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


class ScoringStage:
    """One for each actor: Arrow tables in, and the same with the options' columns out."""

    def __init__(
        self, shared: Any, device: str, engine: str, columns: tuple[str, str], options: ScoreOptions
    ) -> None:
        import ray

        self.runner = runner_for(ray.get(shared), engine, device)
        self.score = block_scorer(self.runner, options)
        self.columns, self.fields = list(columns), options.fields

    def __call__(self, table: pa.Table) -> pa.Table:
        try:
            scores = self.score(as_pairs(table.select(self.columns)))
        except RowError as error:  # a position in one of Ray's batches would tell the user nothing
            row = str(table.slice(error.row, 1).to_pylist()[0])[:200]
            raise InputError(f"{error.reason}, in the row {row}") from None
        for field, column in zip(self.fields, as_columns(scores), strict=True):
            table = table.append_column(field, column)
        return table


class Part(NamedTuple):
    """Consecutive row groups of one file, and the file that their scored rows go to."""

    source: str
    row_groups: list[int]
    target: str
    keep_row_numbers: bool


class PartStage:
    """Reads and writes each part by itself, because Ray's reader and writer reorder rows."""

    def __init__(
        self, shared: Any, device: str, engine: str, columns: tuple[str, str], options: ScoreOptions
    ) -> None:
        self.score = ScoringStage(shared, device, engine, columns, options)
        self.reading = ReadOptions(block_rows=BATCH_ROWS[device])

    def __call__(self, parts: pa.Table) -> pa.Table:
        return pa.table({"skipped": [self._write(Part(**row)) for row in parts.to_pylist()]})

    def _write(self, part: Part) -> int:
        skipped = 0
        source = ParquetFile(Path(part.source), part.source, self.reading, part.keep_row_numbers)
        own = source.schema
        schema = pa.schema([*own, *self.score.fields], own.metadata)
        with pq.ParquetWriter(part.target, schema) as target:
            for block in source.blocks(range(len(own)), part.row_groups):
                scored = self.score(pa.table(block.columns, schema=own))
                skipped += scored[SCORE_FIELD.name].null_count
                target.write_table(scored)
        return skipped


def add_scores(
    dataset: Any,
    stored: StoredCheckpoint,
    columns: tuple[str, str],
    device: str,
    engine: str,
    options: ScoreOptions,
    actors: int | None,
) -> Any:
    _check_model(stored, device, engine, options)
    settings = _stage_settings(stored, columns, device, engine, options, actors)
    names = dataset.columns()
    if missing := [column for column in columns if column not in names]:
        raise InputError(f"no column {missing[0]!r}; the columns are {', '.join(names)}")
    if taken := [field.name for field in options.fields if field.name in names]:
        raise InputError(f"there already is a {taken[0]!r} column; rename that one")
    return dataset.map_batches(ScoringStage, batch_size=BATCH_ROWS[device], **settings)


def _check_model(stored: StoredCheckpoint, device: str, engine: str, options: ScoreOptions) -> None:
    """Raise here, on the driver's CPU, what would fail in every actor."""
    if engine == "native":
        device_for(device, engine)
    domain_positions(runner_for(stored, engine, "cpu").engine.domains, options.domain, 0)


def _stage_settings(
    stored: StoredCheckpoint,
    columns: tuple[str, str],
    device: str,
    engine: str,
    options: ScoreOptions,
    actors: int | None,
) -> dict[str, Any]:
    import ray

    if device not in BATCH_ROWS:
        raise InputError(f"on Ray, the device is cpu or cuda, not {device!r}")
    pool = ray.data.ActorPoolStrategy
    return {
        # Through the object store, so that workers need not see the model's folder.
        "fn_constructor_args": (ray.put(stored), device, engine, columns, options),
        "batch_format": "pyarrow",
        "compute": pool(size=actors) if actors else pool(),
        "max_restarts": -1,
        "max_task_retries": 3,
        "num_gpus" if device == "cuda" else "num_cpus": 1,
    }


def score_folder(
    stored: StoredCheckpoint,
    device: str,
    folder: Path,
    output: Path,
    reading: ReadOptions,
    options: ScoreOptions,
    engine: str = "auto",
) -> ScoreCounts:
    """The output folder appears only once it is whole. Its files, by name, keep the rows' order."""
    if options.within_file:
        raise InputError("--within-file cannot be used with --ray")
    if output.exists():
        raise InputError(f"{output} exists; --ray writes a new folder")
    paths = sorted(folder.iterdir()) if folder.is_dir() else [folder]
    paths = [
        path for path in paths if path.suffix.lower() == ".parquet" and path.name[0] not in "._"
    ]
    if not paths:
        raise InputError(f"{folder}: --ray takes a folder that holds .parquet files")
    _check_model(stored, device, engine, options)
    sources = [ParquetFile(path, str(path), reading) for path in paths]
    columns = _shared_columns(sources, options)

    with write_errors(output):
        output.parent.mkdir(parents=True, exist_ok=True)
    with claiming(output), _new_folder(output) as partial, cluster() as ray:
        if device == "auto":
            device = "cuda" if engine != "native" and ray.cluster_resources().get("GPU") else "cpu"
        elif device == "cuda" and not ray.cluster_resources().get("GPU"):
            raise InputError("the Ray cluster has no GPU")
        settings = _stage_settings(stored, columns, device, engine, options, None)
        parts = [part._asdict() for part in plan_parts(sources, BATCH_ROWS[device], partial)]
        dataset = ray.data.from_items(parts, override_num_blocks=len(parts))
        try:
            done = dataset.map_batches(PartStage, batch_size=1, **settings).take_all()
        except (ray.exceptions.RayError, InputError) as error:
            _name_the_bad_row(sources, options)
            raise InputError(f"Ray failed: {str(error).strip().splitlines()[-1]}") from error
    return ScoreCounts(skipped=sum(row["skipped"] for row in done))


def plan_parts(sources: list[ParquetFile], least_rows: int, folder: Path) -> list[Part]:
    """In the rows' order, which is also that of their targets' names."""
    parts: list[Part] = []
    # Of a DataFrame saved in slices, the first has ids from 0. It must get the others' column.
    has_ids = any(source.schema.names != source.stored_names for source in sources)
    for path in (source.path for source in sources):
        metadata, rows = pq.read_metadata(path), 0
        runs: list[list[int]] = [[]]
        for group in range(metadata.num_row_groups):
            if rows >= least_rows:
                runs.append([])
                rows = 0
            runs[-1].append(group)
            rows += metadata.row_group(group).num_rows
        for run in runs:
            target = folder / f"{len(parts):08}.parquet"
            parts.append(Part(str(path.resolve()), run, str(target), has_ids))
    return parts


@contextlib.contextmanager
def _new_folder(output: Path) -> Iterator[Path]:
    """A folder that becomes `output` when the block ends without an error."""
    partial = partial_for(output.resolve())
    partial.mkdir()
    try:
        yield partial
        partial.rename(output.resolve())
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextlib.contextmanager
def cluster() -> Iterator[Any]:
    """The one that `RAY_ADDRESS` names; else a new one that only this machine can reach."""
    address = os.environ.get("RAY_ADDRESS")
    if not address:
        os.environ.update(_PRIVATE_CLUSTER)
    try:
        import ray
    except ImportError as error:
        raise DependencyError("this needs Ray: install the ray extra") from error
    private = {"address": "local", "_node_ip_address": "127.0.0.1", "include_dashboard": False}
    ray.init(**({"address": address} if address else private), logging_level="error")
    try:
        yield ray
    finally:
        ray.shutdown()


def _shared_columns(sources: list[ParquetFile], options: ScoreOptions) -> tuple[str, str]:
    first = sources[0]
    check_added(first, options.fields)
    for source in sources:
        if source.stored_names != first.stored_names:
            raise source.error(f"its columns are not those of {first.name}")
    left, right = text_columns(first)
    return first.schema.names[left], first.schema.names[right]


def _name_the_bad_row(sources: list[ParquetFile], options: ScoreOptions) -> None:
    """Raise the error that one process would have."""
    for source in sources:
        for block in source.blocks(text_columns(source)):
            pairs_in(source, block, 0, 1, options.skip_errors)
