"""Word vectors with a window layer, so that a sentence vector depends on its words' context."""

import torch
from torch import Tensor

from stsnn.tables import quantising
from stsnn.tables.base import Entries
from stsnn.tables.pooling import Window
from stsnn.tables.vectors import WordVectors
from stsnn.text.lexicon import Lexicon


class ContextualVectors(WordVectors):
    """The layer's first product is worked out for each class of words, so it is only a look-up.

    Common words have a class each, and rare words share one with those like them. All three
    matrices are int8. Fine-tuning moves the word vectors and weights, and leaves the layer alone.
    """

    window_classes: Tensor  # (words + 1,) int16: the last is for every unknown word
    window_rows: Tensor  # (3 * classes, units): see `Window`
    window_biases: Tensor  # (units,)
    gate_weights: Tensor  # (units,)
    sum_weights: Tensor  # (first dimensions, units)
    sum_scales: Tensor  # (first dimensions,): a factor for each row
    output_weights: Tensor  # (units, dimensions)
    output_scales: Tensor  # (units,): likewise

    def __init__(
        self,
        spellings: Tensor,
        vectors: Tensor,
        log_weights: Tensor,
        piece_vectors: Tensor,
        piece_weights: Tensor,
        **window: Tensor,
    ) -> None:
        super().__init__(spellings, vectors, log_weights, piece_vectors, piece_weights)
        _check(window, *vectors.shape)
        for name in ContextualVectors.__annotations__:
            self.register_buffer(name, window[name])

    def stored_tensors(self) -> dict[str, Tensor]:
        return super().stored_tensors() | dict(self.named_buffers(recurse=False))

    def forward(self, lexicon: Lexicon) -> Entries:
        entries = self.look_up(lexicon)
        classes = self.window_classes[entries.rows].int() * (lexicon.lengths > 0)
        rows = self.window_rows
        if 3 * classes.size(0) < rows.size(0):  # a small lexicon converts only its own rows
            rows = rows.view(-1, 3, rows.size(1)).index_select(0, classes).flatten(0, 1)
            classes = torch.arange(classes.size(0), dtype=classes.dtype, device=classes.device)
        window = self.window(classes, rows)
        return Entries(entries.rows, entries.vectors, entries.weights, entries.details, window)

    def window(self, classes: Tensor, rows: Tensor) -> list[Tensor]:
        """The fields of a `Window` with these two."""
        return [
            classes,
            rows.to(self.window_biases),
            self.sum_weights * self.sum_scales.unsqueeze(1),
            self.window_biases,
            self.gate_weights,
            self.output_weights * self.output_scales.unsqueeze(1),
        ]


def _check(window: dict[str, Tensor], words: int, dimensions: int) -> None:
    """A wrong tensor would otherwise fail only on some text, or broadcast and not fail at all."""
    if missing := ContextualVectors.__annotations__.keys() - window.keys():
        raise ValueError(f"the window layer lacks {min(missing)}")
    classes = len(window["window_rows"]) // 3
    units, inputs = window["window_rows"].size(-1), len(window["sum_weights"])
    expected = {
        "window_classes": (torch.int16, [words + 1]),
        "window_rows": (torch.int8, [3 * classes, units]),
        "window_biases": (torch.float32, [units]),
        "gate_weights": (torch.float32, [units]),
        "sum_weights": (torch.int8, [min(inputs, dimensions), units]),
        "sum_scales": (torch.float32, [inputs]),
        "output_weights": (torch.int8, [units, dimensions]),
        "output_scales": (torch.float32, [units]),
    }
    for name, (dtype, shape) in expected.items():
        found = window[name]
        is_of_type = found.is_floating_point() if dtype.is_floating_point else found.dtype == dtype
        if not is_of_type or list(found.shape) != shape:
            raise ValueError(f"{name} is {found.dtype} {list(found.shape)}, not {dtype} {shape}")
        if found.numel() == 0 or (found.is_floating_point() and not found.isfinite().all()):
            raise ValueError(f"{name} is empty or not finite")
    lowest, highest = map(int, window["window_classes"].aminmax())
    if lowest < 0 or highest >= classes:
        raise ValueError(f"window_classes has a class outside 0 to {classes - 1}")


def stored_window(window: Window) -> dict[str, Tensor]:
    """The tensors that a `ContextualVectors` stores. `window.classes` is by row of the table."""
    # A rectified unit can be rescaled freely, so each gets the whole range of int8.
    steps = window.rows.abs().amax(0).clamp(min=1e-12) / 127
    sum_weights, sum_factors = quantising.quantise(window.sum_weights / steps)
    output_weights, output_factors = quantising.quantise(window.output_weights * steps.unsqueeze(1))
    return {
        "window_classes": window.classes.to(torch.int16),
        "window_rows": (window.rows / steps).round().to(torch.int8),
        "window_biases": window.biases / steps,
        "gate_weights": window.gate_weights * steps,
        "sum_weights": sum_weights,
        "sum_scales": sum_factors / quantising.STEPS,
        "output_weights": output_weights,
        "output_scales": output_factors / quantising.STEPS,
    }
