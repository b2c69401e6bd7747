"""A transformer whose sentence vectors a word-vector table learns to imitate."""

import functools
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from stsnn.training.distillation.edits import half_precision

MAX_TOKENS = 128


class Teacher:
    """A mean-pooled sentence encoder, from a Hugging Face name or a folder."""

    def __init__(self, name: str | Path, device: torch.device) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.name, self.device = name, device

    @functools.cached_property
    def network(self) -> PreTrainedModel:
        """Loaded on first use, as a warm cache needs none."""
        network: PreTrainedModel = AutoModel.from_pretrained(self.name).to(self.device).eval()
        return network

    def vocabulary(self) -> list[str]:
        """The tokenizer's tokens, in its order."""
        ids = self.tokenizer.get_vocab()
        return sorted(ids, key=ids.__getitem__)

    @torch.no_grad()
    def encode(self, texts: Sequence[str], batch_size: int = 128) -> Tensor:
        """Unit vectors on the CPU: (texts, dimensions)."""
        tokens = self.tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS)["input_ids"]
        by_length = torch.tensor([len(ids) for ids in tokens]).argsort(stable=True)
        vectors = torch.empty(len(texts), self.network.config.hidden_size)
        for rows in tqdm(by_length.split(batch_size), desc="encoding", disable=None):
            with half_precision(self.device):
                vectors[rows] = self._pool([texts[row] for row in rows]).float().cpu()
        return functional.normalize(vectors)

    def _pool(self, texts: list[str]) -> Tensor:
        inputs = self.tokenizer(
            texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        ).to(self.device)
        outputs: Tensor = self.network(**inputs).last_hidden_state  # (texts, tokens, dimensions)
        mask: Tensor = inputs["attention_mask"].unsqueeze(2)
        return (outputs * mask).sum(1) / mask.sum(1)
