"""Picking the texts that are worth the full model, by their sentence vectors."""

from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.runner import Collection, Runner
from stsnn.storage.manifest import SHIPPED


class Neighbours:
    """A model without sentence vectors borrows `default`'s, which never reach a score."""

    def __init__(self, runner: Runner, collection: Collection) -> None:
        if not runner.engine.has_search_vectors:
            runner = _borrowed(runner.engine.device)
            collection = runner.analyse(collection.texts)
        self._engine, self._analysis = runner.engine, collection.analysis

    def nearest(self, queries: Rows, among: Rows, count: int) -> tuple[Floats, Rows]:
        """(queries, count) each: cosines, highest first, and their texts."""
        with self._engine.running():
            return self._engine.nearest(self._analysis, queries, among, count)


def _borrowed(device: str) -> Runner:
    from stsnn.runtime.tensor_engine import tensor_runner
    from stsnn.storage.checkpoint import load_checkpoint

    return tensor_runner(load_checkpoint(SHIPPED / "default").model.to(device))
