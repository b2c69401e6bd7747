"""The module in an exported file: a model that checks and chunks its own input."""

import torch
from torch import Tensor, nn

from stsnn.model.similarity import SimilarityModel
from stsnn.runtime import chunks
from stsnn.runtime.chunks import chunk_ends
from stsnn.text import ragged, validity
from stsnn.version import VERSION


class Exported(nn.Module):
    """Written for TorchScript alone, where a string iterates over its bytes."""

    def __init__(self, model: SimilarityModel, domain: int) -> None:
        super().__init__()
        self.model = model
        self.domain_position = domain
        self.domain = model.domains[domain] if domain >= 0 else ""
        self.feature_names = list(model.feature_names)
        self.max_text_bytes = chunks.MAX_TEXT_BYTES
        self.cpu_chunk_bytes, self.gpu_chunk_bytes = chunks.CPU_CHUNK_BYTES, chunks.GPU_CHUNK_BYTES
        self.long_text_bytes = chunks.LONG_TEXT_BYTES
        self.row_bytes = chunks.ROW_BYTES
        self.cpu_workers = 2  # chunks that run side by side
        self.stsnn_version = VERSION
        self.torch_version = str(torch.__version__)

    def forward(self, left: list[str], right: list[str]) -> Tensor:
        """Scores: (pairs,)."""
        left_data, left_offsets = self._as_bytes(left, "left")
        right_data, right_offsets = self._as_bytes(right, "right")
        return self._run(left_data, left_offsets, right_data, right_offsets, True)

    @torch.jit.export
    def score_bytes(
        self, left_data: Tensor, left_offsets: Tensor, right_data: Tensor, right_offsets: Tensor
    ) -> Tensor:
        """Scores, from Arrow's string layout: text i is `data[offsets[i] : offsets[i + 1]]`."""
        return self._run(left_data, left_offsets, right_data, right_offsets, True)

    @torch.jit.export
    def features(self, left: list[str], right: list[str]) -> Tensor:
        """(pairs, features), in the order of `feature_names`."""
        left_data, left_offsets = self._as_bytes(left, "left")
        right_data, right_offsets = self._as_bytes(right, "right")
        return self._run(left_data, left_offsets, right_data, right_offsets, False)

    def _as_bytes(self, texts: list[str], side: str) -> tuple[Tensor, Tensor]:
        sizes = [len(text) for text in texts]
        for row, size in enumerate(sizes):
            if size > self.max_text_bytes:
                raise ValueError(validity.too_long(row, side, size, self.max_text_bytes))
        blocks = [torch.zeros([0], dtype=torch.uint8)]
        for start in range(0, len(texts), 1024):  # a list takes 16 bytes an item
            codes = [ord(byte) for byte in list("".join(texts[start : start + 1024]))]
            blocks.append((torch.tensor(codes, dtype=torch.int64) & 255).to(torch.uint8))
        return torch.cat(blocks), ragged.offsets_of(torch.tensor(sizes, dtype=torch.int64))

    def _run(
        self,
        left_data: Tensor,
        left_offsets: Tensor,
        right_data: Tensor,
        right_offsets: Tensor,
        as_scores: bool,
    ) -> Tensor:
        validity.check_layout(left_data, left_offsets, "left", self.max_text_bytes)
        validity.check_layout(right_data, right_offsets, "right", self.max_text_bytes)
        count, others = left_offsets.size(0) - 1, right_offsets.size(0) - 1
        if count != others:
            raise ValueError(f"there are {count} left texts, but {others} right texts")
        device = self.model.columns.device
        left_offsets, right_offsets = left_offsets.cpu().long(), right_offsets.cpu().long()
        results = torch.zeros(
            [count] if as_scores else [count, len(self.feature_names)],
            dtype=torch.float32,
            device=device,
        )
        sizes = torch.stack([left_offsets.diff(), right_offsets.diff()])
        # Before any fork, after which an error would lose its type
        for rows in self._chunks(torch.arange(count), sizes, 1):
            _check_utf8(left_data, left_offsets, rows, "left")
            _check_utf8(right_data, right_offsets, rows, "right")

        is_long = (sizes > self.long_text_bytes).any(0)
        short_workers = max(1, self.cpu_workers) if device.type == "cpu" else 1
        for chosen, workers in [(~is_long, short_workers), (is_long, 1)]:
            every_chunk = self._chunks(chosen.nonzero().squeeze(1), sizes, workers)
            running: list[tuple[Tensor, torch.jit.Future[Tensor]]] = []
            for rows in every_chunk:
                left = _rows(left_data, left_offsets, rows, device)
                right = _rows(right_data, right_offsets, rows, device)
                if len(running) == workers:
                    done, future = running.pop(0)
                    results[done] = torch.jit.wait(future)
                if workers == 1 or len(every_chunk) == 1:
                    results[rows] = self._run_chunk(left, right, as_scores)
                else:
                    running.append((rows, torch.jit.fork(self._run_chunk, left, right, as_scores)))
            for done, future in running:
                results[done] = torch.jit.wait(future)
        return results

    def _chunks(self, rows: Tensor, sizes: Tensor, workers: int) -> list[Tensor]:
        """`rows`, cut as the library's runner cuts them. `sizes` is (2, all rows)."""
        is_cpu = self.model.columns.device.type == "cpu"
        max_bytes = self.cpu_chunk_bytes if is_cpu else self.gpu_chunk_bytes
        starts = ragged.offsets_of(sizes.sum(0)[rows] + self.row_bytes)
        ends = torch.tensor(chunk_ends(int(starts[-1]), max_bytes, workers))
        bounds: list[int] = torch.unique(torch.searchsorted(starts, ends)).tolist()
        return [rows[bounds[at] : bounds[at + 1]] for at in range(len(bounds) - 1)]

    def _run_chunk(
        self, left: tuple[Tensor, Tensor], right: tuple[Tensor, Tensor], as_scores: bool
    ) -> Tensor:
        compared = self.model.compare(left[0], left[1], right[0], right[1])
        if not as_scores:
            return compared.features
        domains = torch.full_like(compared.lengths, self.domain_position, dtype=torch.int64)
        return self.model.score(compared, domains)


def _rows(
    data: Tensor, offsets: Tensor, rows: Tensor, device: torch.device
) -> tuple[Tensor, Tensor]:
    """The texts at ascending `rows`, with offsets from 0."""
    starts, sizes = offsets[rows], offsets[rows + 1] - offsets[rows]
    if int(rows[-1] - rows[0]) + 1 == rows.size(0):
        own = data[int(starts[0]) : int(starts[-1] + sizes[-1])]
    else:
        own = ragged.gather(data, starts.to(data.device), sizes.to(data.device))
    return own.to(device), ragged.offsets_of(sizes).to(device)


def _check_utf8(data: Tensor, offsets: Tensor, rows: Tensor, side: str) -> None:
    own_data, own_offsets = _rows(data, offsets, rows, data.device)
    invalid = validity.first_invalid_text(own_data, own_offsets)
    if invalid >= 0:
        raise ValueError(f"row {int(rows[invalid])}: the {side} text is not UTF-8")
