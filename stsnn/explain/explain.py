"""Why a pair has its score."""

import dataclasses
import itertools
from collections.abc import Iterator

import pyarrow as pa
import torch
from torch import Tensor

from stsnn.explain.explanation import Contrast, Difference, Explanation, Link, Word
from stsnn.features.base import PairBatch
from stsnn.heads.base import HeadInput
from stsnn.model.analysis import Analysis
from stsnn.model.similarity import SimilarityModel
from stsnn.model.view import View
from stsnn.runtime.domains import domain_positions
from stsnn.runtime.fused_engine import fused
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import pair_tensors, tensor_runner
from stsnn.storage.fusion import StoredFusion
from stsnn.text.splitting import word_spans

LEAST_STRENGTH = 0.35  # a word whose best match is weaker counts as unmatched
LEAST_DIFFERENCE = 0.05  # a weaker one is not listed


@dataclasses.dataclass(frozen=True)
class _ViewedPair:
    """The pair as one view has it."""

    view: View
    batch: PairBatch
    left: Tensor  # (the view's left words,): each one's position in its text
    right: Tensor


def explain(
    model: SimilarityModel,
    a: str,
    b: str,
    domain: str | None = None,
    fusion: StoredFusion | None = None,
) -> Explanation:
    pairs, device = as_pairs([(a, b)]), model.device()
    pairs.check()
    domains = torch.tensor(domain_positions(model.domains, domain, 1), device=device)
    runner = tensor_runner(model)
    analysis = runner.analyse(pa.concat_arrays([pairs.left, pairs.right])).analysis
    with runner.engine.running():
        first = torch.zeros(1, dtype=torch.int64, device=device)
        compared = model.compare_texts(analysis, first, first + 1, 0, 0.0, True)
        head_input = HeadInput(compared.features, compared.lengths, domains)
        score, raw = float(model.score(compared, domains)), float(model.head(head_input))
        bases, terms = model.head.terms(head_input)

        text = model.read(*pair_tensors(pairs, device))
        spans, split = word_spans(text).tolist(), int(text.words.word_offsets[1])
        left = [Word(a[start:end], start, end) for start, end in spans[:split]]
        right = [Word(b[start:end], start, end) for start, end in spans[split:]]
        seen = list(_by_view(model, analysis, first, split))
        hashes = text.words.hashes
        links = _links(_strengths(seen, hashes[:split].unsqueeze(1) == hashes[split:]))
        contrasts = list(_contrasts(seen, left, right))
        costs = None if model.equivalence is None else model.equivalence.word_costs(seen[0].batch)

    base = float(bases.detach())
    names = model.head.term_names(model.feature_names)
    contributions = dict(zip(names, terms[0].tolist(), strict=True))
    if score != raw:
        rule = "the same but for spelling" if compared.is_respelled else "clamping"
        rule = "identical texts" if compared.is_identical else rule
        rest = score - base - sum(contributions.values())
        contributions["empty text" if compared.has_blank else rule] = rest
    if fusion is not None:
        runner, own = fused(runner, fusion), score
        score = float(runner.scores(pairs, None, domain)[0])
        contributions["encoder"] = score - own
    linked_left, linked_right = ({link[side] for link in links} for side in (0, 1))
    unmatched = [
        [word for at, word in enumerate(words) if at not in linked]
        for words, linked in ((left, linked_left), (right, linked_right))
    ]
    if costs is None:
        equivalence = float(runner.scores_and_equivalence(pairs, None, domain)[0, 1])
        strengths = _strengths_by_rule(contrasts, unmatched)
    else:
        equivalence = float(compared.equivalence)
        strengths = [
            dict(zip(words, (-(-side[:, 0]).expm1()).tolist(), strict=False))
            for words, side in zip((left, right), costs, strict=True)
        ]
    differences = [
        Difference(word.text, word.start, word.end, side, strength)
        for side, by_word in zip(("left", "right"), strengths, strict=True)
        for word, strength in by_word.items()
        if strength >= LEAST_DIFFERENCE
    ]
    return Explanation(
        texts=(a, b),
        score=score,
        base=base,
        contributions=contributions,
        alignment=[Link(left[i], right[j], strength) for i, j, strength in links],
        unmatched_left=unmatched[0],
        unmatched_right=unmatched[1],
        contrasts=contrasts,
        equivalence=equivalence,
        differences=sorted(differences, key=lambda found: -found.strength),
    )


def _strengths_by_rule(
    contrasts: list[Contrast], unmatched: list[list[Word]]
) -> list[dict[Word, float]]:
    """Without an equivalence head: 1 for a contrast's words, a half for unmatched ones."""
    contrasted = [[w for c in contrasts for w in c.left], [w for c in contrasts for w in c.right]]
    return [
        dict.fromkeys(weak, 0.5) | dict.fromkeys(strong, 1.0)
        for weak, strong in zip(unmatched, contrasted, strict=True)
    ]


def _by_view(
    model: SimilarityModel, analysis: Analysis, first: Tensor, split: int
) -> Iterator[_ViewedPair]:
    for view, own in zip(model.views, analysis.views, strict=True):
        places = own.is_chosen.nonzero().squeeze(1)
        batch = model.batch(own, first, first + 1, view.matrix_tables, 0.0)
        yield _ViewedPair(view, batch, places[places < split], places[places >= split] - split)


def _strengths(seen: list[_ViewedPair], same: Tensor) -> Tensor:
    """(left words, right words): the mean of the model's word similarities that cover the cell."""
    totals = torch.zeros(same.shape, dtype=torch.float32)
    counts = torch.zeros_like(totals, dtype=torch.uint8)
    for one in seen:
        # A view of all words needs no indexing, which copies a long pair's matrices.
        is_whole = (len(one.left), len(one.right)) == same.shape
        cells = ... if is_whole else (one.left.cpu().unsqueeze(1), one.right.cpu())
        for name in {name for feature in one.view.features for name in feature.matrices()}:
            matrix = one.batch.similarities[name].cpu()
            totals[cells] += matrix[: len(one.left), : len(one.right), 0]
            counts[cells] += 1
    return totals.div_(counts.clamp_(min=1)).masked_fill_(same.cpu(), 1.0)


def _links(strengths: Tensor) -> list[tuple[int, int, float]]:
    """Each word's best match. Of equal matches, the one at the most similar place in its text."""
    if strengths.numel() == 0:
        return []
    rows, columns = (torch.arange(size) for size in strengths.shape)
    apart = (rows.float().unsqueeze(1) / len(rows) - columns.float() / len(columns)).abs_()
    ranked = apart.mul_(-1e-3).add_(strengths)
    cells = itertools.chain(
        zip(rows.tolist(), ranked.argmax(1).tolist(), strict=True),
        zip(ranked.argmax(0).tolist(), columns.tolist(), strict=True),
    )
    found = ((i, j, float(strengths[i, j])) for i, j in sorted(set(cells)))
    return [link for link in found if link[2] >= LEAST_STRENGTH]


def _contrasts(seen: list[_ViewedPair], left: list[Word], right: list[Word]) -> Iterator[Contrast]:
    for one in seen:
        found = (feature.evidence(one.batch) for feature in one.view.features)
        for kind, on_left, on_right in filter(None, found):
            ours = [left[at] for at in one.left[on_left[: len(one.left), 0]].tolist()]
            theirs = [right[at] for at in one.right[on_right[: len(one.right), 0]].tolist()]
            if ours or theirs:
                yield Contrast(kind, ours, theirs)
