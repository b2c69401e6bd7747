"""The window layer while it is trained: a narrow vector for each class of words, and one map."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from stsnn.tables.pooling import Window

_ROUNDS = 8  # of k-means


class TrainedWindow(nn.Module):
    classes: Tensor  # (words + 1,): as `ContextualVectors.window_classes`

    def __init__(
        self,
        vectors: Tensor,  # (words, dimensions), of unit length
        counts: Tensor,  # (words,): in the corpus
        own_classes: int,
        shared_classes: int,
        inputs: int,  # the dimensions of a class's vector
        sum_inputs: int,  # how many dimensions of the plain sum the units read
        units: int,
    ) -> None:
        super().__init__()
        common, rare = counts.argsort(descending=True, stable=True).tensor_split([own_classes])
        centres, members = _k_means(vectors[rare], shared_classes)
        classes = torch.ones(len(vectors) + 1, dtype=torch.int32)  # class 1 is for unknown words
        classes[common] = 2 + torch.arange(len(common), dtype=torch.int32)
        classes[rare] = 2 + len(common) + members.int()
        self.register_buffer("classes", classes)
        start = torch.cat([torch.randn(2, vectors.size(1)), vectors[common], centres])[:, :inputs]
        inputs, sum_inputs = start.size(1), min(sum_inputs, vectors.size(1))
        self.class_vectors = nn.Parameter(functional.normalize(start))
        self.weights = nn.Parameter(torch.randn(inputs, 3 * units) * 0.25)
        self.sum_weights = nn.Parameter(torch.randn(sum_inputs, units) * 0.25)
        self.biases = nn.Parameter(torch.zeros(units))
        self.gate_weights = nn.Parameter(torch.zeros(units))
        self.output_weights = nn.Parameter(torch.zeros(units, vectors.size(1)))

    def forward(self, classes: Tensor) -> Window:
        """For a lexicon whose ids have these classes."""
        used, classes = functional.pad(classes, [1, 0]).unique(return_inverse=True)
        return self._window(classes[1:].int(), self.class_vectors.index_select(0, used))

    def whole(self) -> Window:
        return self._window(self.classes, self.class_vectors)

    def _window(self, classes: Tensor, vectors: Tensor) -> Window:
        rows = (vectors @ self.weights).view(3 * len(vectors), -1)
        # The outputs are small beside the other weights, so they take smaller steps.
        outputs = self.gate_weights * 0.5, self.output_weights * 0.1
        return Window(classes, rows, self.sum_weights, self.biases, *outputs)


def _k_means(vectors: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Unit centres, and each vector's."""
    centres, members = vectors[torch.randperm(len(vectors))[:count]], torch.zeros(0).long()
    for _ in range(_ROUNDS if len(vectors) else 0):
        members = (vectors @ centres.T).argmax(1)
        centres = functional.normalize((centres * 1e-3).index_add_(0, members, vectors))
    return centres, members
