"""Run by test_ray.py, in a network namespace: scores a folder twice, and reports as JSON."""

import json
import os
import signal
import socket
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from stsnn.cli import app
from stsnn.jobs import ray as distributed
from stsnn.ray import score_dataset

assert [name for _, name in socket.if_nameindex()] == ["lo"]
folder = Path(sys.argv[1])


class KilledOnce(distributed.ScoringStage):
    """Its worker dies in its second batch."""

    batches = 0

    def __call__(self, table):
        (folder / "engine").write_text(self.runner.engine.name)
        self.batches += 1
        if self.batches == 2 and not (folder / "killed").exists():
            (folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().__call__(table)


def listening_addresses():
    lines = [
        line
        for name in ("tcp", "tcp6")
        for line in Path(f"/proc/net/{name}").read_text().splitlines()
    ]
    return sorted({row[1].split(":")[0] for row in map(str.split, lines) if row[3] == "0A"})


distributed.BATCH_ROWS["cpu"] = 100
app(
    ["score", f"{folder}/in", "-o", f"{folder}/out", "--ray", "--skip-errors", "--equivalence"],
    standalone_mode=False,
)

distributed.ScoringStage = KilledOnce
with distributed.cluster() as ray:
    parts = [
        pq.read_table(folder / f"in/{part}.parquet", columns=["id", "a", "b"]) for part in range(4)
    ]
    scored = score_dataset(ray.data.from_arrow(parts), ("a", "b"), skip_errors=True, actors=1)
    table = pa.concat_tables(scored.iter_batches(batch_format="pyarrow"))
    pq.write_table(table, folder / "after_kill.parquet")
    (folder / "addresses.json").write_text(json.dumps(listening_addresses()))
