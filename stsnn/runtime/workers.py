"""Running chunks side by side on a CPU.

A chunk's tensor operations are too small to share among cores, but they release the GIL.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Job = TypeVar("Job")

_MOST_WORKERS = 4  # each holds the GIL about a fifth of the time, and a chunk's memory


@contextlib.contextmanager
def scoring_mode(device: torch.device) -> Iterator[None]:
    # A caller's autocast would lower the precision, and make scores depend on where they are asked.
    with torch.inference_mode(), torch.autocast(device.type, enabled=False):
        yield


def worker_count(device: torch.device) -> int:
    """Within the calling thread's `torch.get_num_threads()`."""
    is_shareable = device.type == "cpu" and torch.backends.openmp.is_available()
    return min(torch.get_num_threads(), _MOST_WORKERS) if is_shareable else 1


def run_each(
    work: Callable[[Job], None], jobs: Sequence[Job], device: torch.device, workers: int
) -> None:
    def run(job: Job) -> None:
        with scoring_mode(device):
            work(job)

    workers, threads = min(workers, len(jobs)), torch.get_num_threads()
    if workers <= 1:
        for job in jobs:
            run(job)
        return
    with ThreadPoolExecutor(workers, "stsnn", _use_threads, (threads // workers, threads)) as pool:
        list(pool.map(run, jobs))


def _use_threads(own: int, default: int) -> None:
    """Setting a thread's count also sets that of threads to come, so another thread resets it."""
    torch.get_num_threads()  # a thread's first call takes up the default
    torch.set_num_threads(own)
    resetter = threading.Thread(target=torch.set_num_threads, args=(default,))
    resetter.start()
    resetter.join()
