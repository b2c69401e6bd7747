"""The module that an exported file holds: a model with the checks and chunking that hosts need."""

import torch
from torch import Tensor, nn

from stsnn.model.batching import chunk_bounds
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime import pairs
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
        self.max_text_bytes = pairs.MAX_TEXT_BYTES
        self.cpu_chunk_bytes, self.gpu_chunk_bytes = pairs.CPU_CHUNK_BYTES, pairs.GPU_CHUNK_BYTES
        self.long_text_bytes = pairs.LONG_TEXT_BYTES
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
        results = [torch.zeros([0] if as_scores else [0, len(self.feature_names)], device=device)]
        max_bytes = self.cpu_chunk_bytes if device.type == "cpu" else self.gpu_chunk_bytes
        sizes = torch.cat([left_offsets.diff(), right_offsets.diff()])
        is_alone = device.type != "cpu" or bool((sizes > self.long_text_bytes).any())
        workers = 1 if is_alone else max(1, self.cpu_workers)
        bounds = chunk_bounds(left_offsets + right_offsets, max_bytes, workers)
        chunks = [(bounds[index], bounds[index + 1]) for index in range(len(bounds) - 1)]
        for start, stop in chunks:  # before any fork, after which an error would lose its type
            _check_utf8(left_data, left_offsets, start, stop, "left")
            _check_utf8(right_data, right_offsets, start, stop, "right")

        running: list[torch.jit.Future[Tensor]] = []
        for start, stop in chunks:
            left = _rows(left_data, left_offsets, start, stop, device)
            right = _rows(right_data, right_offsets, start, stop, device)
            if len(running) == workers:
                results.append(torch.jit.wait(running.pop(0)))
            if workers == 1 or len(chunks) == 1:
                results.append(self._run_chunk(left, right, as_scores))
            else:
                running.append(torch.jit.fork(self._run_chunk, left, right, as_scores))
        results += [torch.jit.wait(future) for future in running]
        return torch.cat(results)

    def _run_chunk(
        self, left: tuple[Tensor, Tensor], right: tuple[Tensor, Tensor], as_scores: bool
    ) -> Tensor:
        compared = self.model.compare(left[0], left[1], right[0], right[1])
        if not as_scores:
            return compared.features
        domains = torch.full_like(compared.lengths, self.domain_position, dtype=torch.int64)
        return self.model.score(compared, domains)


def _rows(
    data: Tensor, offsets: Tensor, start: int, stop: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    own_data = data[int(offsets[start]) : int(offsets[stop])]
    return own_data.to(device), (offsets[start : stop + 1] - offsets[start]).to(device)


def _check_utf8(data: Tensor, offsets: Tensor, start: int, stop: int, side: str) -> None:
    own_data, own_offsets = _rows(data, offsets, start, stop, data.device)
    invalid = validity.first_invalid_text(own_data, own_offsets)
    if invalid >= 0:
        raise ValueError(f"row {start + invalid}: the {side} text is not UTF-8")
