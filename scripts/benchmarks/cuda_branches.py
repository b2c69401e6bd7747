"""Running the tensor modules' CUDA branches on a CPU, and counting what a GPU would be asked for.

The counts say nothing of speed. All of this holds for the calling thread alone.
"""

import collections
import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from stsnn.runtime import tensor_engine, transfers

# The host needs a value, or the size of the result, so it waits until the device has caught up.
_WAITING = {"nonzero", "_local_scalar_dense", "masked_select", "bincount", "equal", "isin"}
_WAITING |= {"_unique2", "unique_dim", "unique_consecutive"}
_COPYING = {"tolist", "cpu", "tensor", "new_tensor"}  # to or from ordinary host memory
_PRODUCTS = {"mm", "bmm", "addmm", "addmm_", "baddbmm"}
# On CUDA these add in whatever order the threads arrive.
_UNORDERED = {"scatter_add", "scatter_add_", "index_add", "index_add_"}


@dataclasses.dataclass
class Counts:
    operations: int = 0  # views aside, which launch nothing
    cells: int = 0  # that they write
    float64_cells: int = 0
    unordered_sums: int = 0  # of floats
    waits: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)


@contextlib.contextmanager
def cuda_branches(tf32: bool = False) -> Iterator[Counts]:
    """Every tensor says that it `is_cuda`. With `tf32`, matrix products round as TF32 does."""
    counts = Counts()

    def download(values: Tensor) -> Any:
        counts.waits["download"] += 1
        return transfers.download(values)

    patch = mock.patch.object(tensor_engine, "download", download)
    with patch, _Calls(counts), _Operations(counts, tf32):
        yield counts


class _Calls(TorchFunctionMode):
    def __init__(self, counts: Counts) -> None:
        super().__init__()
        self.counts = counts

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__self__", None) is Tensor.is_cuda:
            return True
        if func.__name__ in _COPYING:
            self.counts.waits[func.__name__] += 1
        return func(*args, **kwargs or {})


class _Operations(TorchDispatchMode):
    def __init__(self, counts: Counts, tf32: bool) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.counts, self.tf32 = counts, tf32

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, func.overloadpacket.__name__
        with self:  # inference mode hands over composite operations whole
            if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                return result
        if self.tf32 and name in _PRODUCTS:
            args = [*args[:-2], *map(_as_tf32, args[-2:])]
        result = func(*args, **kwargs)
        if _waits(name, args, kwargs):
            self.counts.waits[name] += 1
        if not func.is_view:
            written = result[0] if isinstance(result, tuple) else result
            self.counts.operations += 1
            if isinstance(written, Tensor):
                self.counts.cells += written.numel()
                self.counts.float64_cells += written.numel() * (written.dtype == torch.float64)
                self.counts.unordered_sums += name in _UNORDERED and written.is_floating_point()
        return result


def _waits(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    if name in ("index", "index_put", "index_put_"):
        return any(index is not None and index.dtype == torch.bool for index in args[1])
    if name == "repeat_interleave":
        return kwargs.get("output_size") is None
    return name in _WAITING


def _as_tf32(values: Tensor) -> Tensor:
    """Cut to 10 bits after the point, which is the coarsest that a card may do."""
    if values.dtype != torch.float32:
        return values
    return (values.contiguous().view(torch.int32) & -(1 << 13)).view(torch.float32)
