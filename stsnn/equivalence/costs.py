"""The cost of each differing word, from the hard rules and from a small network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from stsnn.equivalence import strict_rules
from stsnn.equivalence.alignment import Aligned, align, at, crosses, neighbours
from stsnn.equivalence.words import Changes, PairedWords
from stsnn.features.base import PairBatch, Side
from stsnn.features.contrast import flags_of
from stsnn.features.word_order import order_of
from stsnn.spelling.respelling import counted_words
from stsnn.spelling.tokens import has
from stsnn.tables import cue_flags, spelling_flags
from stsnn.tables.base import Entries
from stsnn.tables.cues import opposition
from stsnn.tables.products import dense
from stsnn.tables.spellings import SpellingDetails, spelling_details, synonymy
from stsnn.text import selection
from stsnn.text.ragged import take

INPUTS = 17  # beside the class vectors of four words


class Differences(NamedTuple):
    """The words of one side that differ from the other text in some way, and how."""

    cells: Tensor  # (differences,): the flat position in (words, pairs)
    is_real: Tensor  # (differences,): a GPU lists every word, which spares it a wait
    inputs: Tensor  # (differences, INPUTS)
    classes: Tensor  # (differences, 4): its own, its partner's, and those of the words before both
    is_decisive: Tensor  # (differences,): a hard rule applies


class Equivalence(nn.Module):
    """The probability is exp(-sum of the words' costs), so shared text cannot hide a difference.

    A checkpoint names its `version` of the rules, such as "equivalence-2". A version never changes.
    """

    def __init__(
        self,
        version: int,
        spellings: str,
        cues: str,
        table: str = "matches",
        costs: str = "costs",
        decisive_cost: float = 4.0,
        least_synonymy: float = 0.9,
        unmatched_cost: float = 2.4,
    ) -> None:
        super().__init__()
        self.version = version
        self.spellings, self.cues, self.table, self.costs = spellings, cues, table, costs
        self.decisive_cost, self.least_synonymy = float(decisive_cost), float(least_synonymy)
        self.unmatched_cost = float(unmatched_cost)

    def needs(self) -> list[tuple[str, str]]:
        return [(self.table, "similarity"), (self.costs, "word_costs")]

    def forward(self, batch: PairBatch) -> Tensor:
        """(pairs,)."""
        left, right = self.word_costs(batch)
        return (-left.sum(0) - right.sum(0)).exp()

    def word_costs(self, batch: PairBatch) -> tuple[Tensor, Tensor]:
        """For each side, (words, pairs)."""
        left, right = self.differences(batch)
        weights = batch.entries[self.costs].details
        return self._spread(left, weights, batch.left), self._spread(right, weights, batch.right)

    def costs_of(
        self, inputs: Tensor, classes: Tensor, is_decisive: Tensor, weights: list[Tensor]
    ) -> Tensor:
        """(differences,). `weights` are the details of a `WordCosts`."""
        learned, unmatched = self.terms_of(inputs, classes, weights)
        return (
            learned + unmatched * self.unmatched_cost + is_decisive.to(learned) * self.decisive_cost
        )

    def terms_of(
        self, inputs: Tensor, classes: Tensor, weights: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        """The network's cost, and the share of `unmatched_cost` that applies."""
        class_vectors, hidden_weights, hidden_biases, output_weights, output_biases = weights
        seen = torch.cat([inputs, functional.embedding(classes, class_vectors).flatten(1)], 1)
        hidden = dense(seen, hidden_weights, hidden_biases).relu()
        learned = functional.softplus((hidden * output_weights).sum(1) + output_biases)
        # Whatever the network says, a left-over word costs by its weight, less its partner's
        # likeness: the similarity, the same lemma or the synonymy. See `_inputs`.
        unmatched = inputs[:, 0] * inputs[:, 7].square() * (1 - inputs[:, 3:6].amax(1))
        return learned, unmatched

    def differences(self, batch: PairBatch) -> tuple[Differences, Differences]:
        ours, theirs = batch.left.tokens, batch.right.tokens
        assert ours is not None
        assert theirs is not None
        left_keys, right_keys = (
            ours.keys * counted_words(ours, theirs),
            theirs.keys * counted_words(theirs, ours),
        )
        left_aligned, right_aligned = align(left_keys, right_keys)
        left = self._words(batch, batch.left, left_keys, ours.flags, left_aligned)
        right = self._words(batch, batch.right, right_keys, theirs.flags, right_aligned)
        similarity = batch.similarities[self.table + ".similarity"]
        left_partners, right_partners = _partners(similarity, left, right)
        details, cues = spelling_details(batch.entries[self.spellings]), batch.entries[self.cues]
        forth = _changes(details, cues, left, right, similarity, left_partners, right_partners)
        back = _changes(
            details, cues, right, left, similarity.transpose(0, 1), right_partners, left_partners
        )
        left_decisive = _is_decisive(details, left, right, forth, self.least_synonymy)
        right_decisive = _is_decisive(details, right, left, back, self.least_synonymy)
        order_counts = torch.ones_like(left_decisive[0])
        if self.version >= 2:
            first, second = strict_rules.read(details, left), strict_rules.read(details, right)
            order_counts = ~strict_rules.is_inverted(left, right, first, second)
            left_decisive |= self._is_strict(left, right, first, second, forth, order_counts)
            right_decisive |= self._is_strict(right, left, second, first, back, order_counts)
        return (
            self._differences(batch, left, right, forth, left_decisive, order_counts),
            self._differences(batch, right, left, back, right_decisive, order_counts),
        )

    def _is_strict(
        self,
        own: PairedWords,
        other: PairedWords,
        ours: strict_rules.Reading,
        theirs: strict_rules.Reading,
        changes: Changes,
        order_counts: Tensor,
    ) -> Tensor:
        return (
            strict_rules.changes_tense(own, other, ours, theirs, changes)
            | strict_rules.changes_name(own, ours, theirs, changes, self.least_synonymy)
            | (strict_rules.trades_names(own, ours, changes) & order_counts)
            | strict_rules.is_added(own, other, ours, theirs, changes)
            | strict_rules.adds_preposition(own, other)
            | strict_rules.changes_number(own, other, ours, theirs, changes)
        )

    def _spread(self, found: Differences, weights: list[Tensor], side: Side) -> Tensor:
        costs = self.costs_of(found.inputs, found.classes, found.is_decisive, weights)
        spread = costs.new_zeros([side.ids.numel()])
        return spread.index_copy(0, found.cells, costs * found.is_real).view_as(side.ids)

    def _words(
        self, batch: PairBatch, side: Side, keys: Tensor, flags: Tensor, aligned: Aligned
    ) -> PairedWords:
        before, after = neighbours((keys != 0) & ~has(flags, spelling_flags.ARTICLE))
        cues = flags_of(side, batch.entries[self.cues])
        return PairedWords(
            side.ids,
            keys,
            flags,
            cues,
            aligned,
            before,
            after,
            aligned.is_inner & ~aligned.is_matched,
        )

    def _differences(
        self,
        batch: PairBatch,
        own: PairedWords,
        other: PairedWords,
        changes: Changes,
        is_decisive: Tensor,
        order_counts: Tensor,
    ) -> Differences:
        details = spelling_details(batch.entries[self.spellings])
        columns = _inputs(batch.entries[self.table].weights, own, changes)
        columns.append(is_decisive)
        differs = own.is_left_over | (changes.is_moved & order_counts) | is_decisive
        cells = selection.narrow(differs.flatten())
        # The words before count only where they differ, so that a shared opening changes nothing.
        seen = [
            own.ids,
            changes.partner_ids,
            at(own.ids, own.before) * changes.new_before,
            at(other.ids, changes.their_before) * changes.new_before,
        ]
        return Differences(
            cells,
            take(differs, cells),
            torch.stack([take(column, cells).to(changes.similarity) for column in columns], 1),
            take(details.classes, torch.stack([take(ids, cells) for ids in seen], 1)),
            take(is_decisive, cells),
        )


def _changes(
    details: SpellingDetails,
    cues: Entries,
    own: PairedWords,
    other: PairedWords,
    similarity: Tensor,
    partners: Tensor,
    theirs: Tensor,
) -> Changes:
    """`theirs` are the other side's partners."""
    positions = torch.arange(partners.size(0), device=partners.device).unsqueeze(1)
    lemmas = take(details.lemmas, own.ids)
    is_inner, matches = own.aligned.is_inner, own.aligned.matches
    is_linked = is_inner & own.aligned.is_matched
    partner_ids = at(other.ids, partners)
    their_before = at(other.before + 1, partners) - 1
    their_after = at(other.after + 1, partners) - 1
    is_content = is_linked & ~has(own.cues | at(other.cues, matches), cue_flags.FUNCTION)
    order = order_of(
        is_linked.float(), matches, own.cues * is_inner, other.cues * other.aligned.is_inner
    )
    return Changes(
        partners=partners,
        partner_ids=partner_ids,
        their_before=their_before,
        new_before=(partners >= 0) & (at(own.keys, own.before) != at(other.keys, their_before)),
        new_after=(partners >= 0) & (at(own.keys, own.after) != at(other.keys, their_after)),
        is_moved=is_linked & ~has(own.flags, spelling_flags.ARTICLE) & crosses(matches, is_content),
        is_swapped=order.swaps > 0.5,
        is_mutual=(partners >= 0) & (at(theirs, partners) == positions),
        similarity=similarity.gather(1, partners.clamp(min=0).unsqueeze(1))[:, 0] * (partners >= 0),
        same_lemma=own.is_left_over & (lemmas >= 0) & (lemmas == take(details.lemmas, partner_ids)),
        synonyms=synonymy(details, own.ids, partner_ids) * own.is_left_over,
        antonyms=opposition(cues, own.ids, partner_ids) * own.is_left_over,
    )


def _is_decisive(
    details: SpellingDetails,
    own: PairedWords,
    other: PairedWords,
    changes: Changes,
    least_synonymy: float,
) -> Tensor:
    """(words, pairs): whether the word fails one of the hard rules."""
    always = spelling_flags.EXACT | spelling_flags.QUESTION_MARK | spelling_flags.MARKED
    special = spelling_flags.NAME | spelling_flags.DECISIVE | spelling_flags.UNKNOWN
    is_negator = has(own.cues, cue_flags.NEGATOR)
    is_special = (has(own.flags, special) | is_negator) & (changes.synonyms < least_synonymy)

    matches, is_linked = own.aligned.matches, own.aligned.is_inner & own.aligned.is_matched
    both = own.flags | at(other.flags, matches)
    is_first = torch.arange(matches.size(0), device=matches.device).unsqueeze(1) == 0
    # A unit may move: $5, 5 dollars
    is_exact = is_linked & has(both, spelling_flags.EXACT) & ~has(both, spelling_flags.UNIT)
    return (
        (own.is_left_over & (has(own.flags, always) | is_special | (changes.antonyms >= 1)))
        | _is_replaced_preposition(details, own, other, least_synonymy)
        | (is_exact & crosses(matches, is_exact))
        | (changes.is_moved & is_negator)
        | (changes.is_moved & is_first & has(own.flags, spelling_flags.OPENER))  # an inversion
        | changes.is_swapped
    )


def _is_replaced_preposition(
    details: SpellingDetails, own: PairedWords, other: PairedWords, least_synonymy: float
) -> Tensor:
    """(words, pairs): the match of the next word has another preposition before it."""
    governed = at(own.aligned.is_matched * (own.aligned.matches + 1), own.after) - 1
    rival = at(other.before + 1, governed) - 1
    return (
        own.aligned.is_inner
        & has(own.flags & at(other.flags, rival), spelling_flags.PREPOSITION)
        & (own.keys != at(other.keys, rival))
        & (synonymy(details, own.ids, at(other.ids, rival)) < least_synonymy)
    )


def _inputs(weights: Tensor, own: PairedWords, changes: Changes) -> list[Tensor]:
    """All of the network's inputs but the last, (words, pairs) each."""
    own_weights, partner_weights = take(weights, own.ids), take(weights, changes.partner_ids)
    return [
        own.is_left_over,
        changes.partners >= 0,
        changes.is_mutual,
        changes.similarity,
        changes.same_lemma,
        changes.synonyms,
        changes.antonyms,
        own_weights / (own_weights + 1),
        partner_weights / (partner_weights + 1),
        changes.is_moved,
        changes.new_before,
        changes.new_after,
        at(own.is_left_over, own.before),
        at(own.is_left_over, own.after),
        changes.is_swapped,
        has(own.cues, cue_flags.NEGATIVE),
    ]


def _partners(similarity: Tensor, left: PairedWords, right: PairedWords) -> tuple[Tensor, Tensor]:
    """Each side's partners: a word's match, or else the closest unmatched word, or else -1."""
    is_open = left.is_left_over.unsqueeze(1) & right.is_left_over
    offered = similarity.detach().masked_fill(~is_open, -1.0)
    return _match_or_closest(left, offered, 1), _match_or_closest(right, offered, 0)


def _match_or_closest(own: PairedWords, offered: Tensor, axis: int) -> Tensor:
    # Quicker than `max`, which is not vectorised across the other axes.
    best, size = offered.amax(axis, keepdim=True), offered.size(axis)
    countdown = torch.arange(size, 0, -1, dtype=best.dtype, device=best.device).view(-1, 1, 1)
    first = offered.clone().eq_(best).mul_(countdown.transpose(0, axis)).amax(axis)
    closest = (size - first.long()).masked_fill(best.squeeze(axis) < 0, -1)
    return torch.where(own.aligned.is_matched, own.aligned.matches, closest)
