"""What each word costs: by exact rules, and by a small network for ordinary words."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from stsnn.equivalence.alignment import Aligned, align, at, crosses, neighbours
from stsnn.features.base import PairBatch, Side, by_id
from stsnn.features.contrast import flags_of
from stsnn.features.word_order import order_of
from stsnn.spelling.respelling import counted_words
from stsnn.spelling.tokens import has
from stsnn.tables import cue_flags, spelling_flags
from stsnn.tables.cues import opposition
from stsnn.tables.networks import dense
from stsnn.tables.spellings import spelling_details, synonymy

INPUTS = 17  # beside the class vectors of four words


class Differences(NamedTuple):
    """The words of one side that differ from the other text in some way, and how."""

    places: Tensor  # (differences, 2): position and pair
    inputs: Tensor  # (differences, INPUTS)
    classes: Tensor  # (differences, 4): its own, its partner's, and those of the words before both
    is_decisive: Tensor  # (differences,): an exact rule applies


class _Words(NamedTuple):
    """(words, pairs) each."""

    ids: Tensor
    keys: Tensor  # 0 for a word that does not count
    flags: Tensor
    cues: Tensor
    aligned: Aligned
    before: Tensor  # the position of the word before, articles aside, or -1
    after: Tensor
    is_left_over: Tensor


class Equivalence(nn.Module):
    """The probability is exp(-sum of the words' costs), so no shared text can soften it.

    These are the rules "equivalence-1", which checkpoints select, so they never change.
    """

    def __init__(
        self,
        spellings: str,
        cues: str,
        table: str = "matches",
        costs: str = "costs",
        decisive_cost: float = 4.0,
        least_synonymy: float = 0.9,
    ) -> None:
        super().__init__()
        self.spellings, self.cues, self.table, self.costs = spellings, cues, table, costs
        self.decisive_cost, self.least_synonymy = float(decisive_cost), float(least_synonymy)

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
        class_vectors, hidden_weights, hidden_biases, output_weights, output_biases = weights
        seen = torch.cat([inputs, functional.embedding(classes, class_vectors).flatten(1)], 1)
        hidden = dense(seen, hidden_weights, hidden_biases).relu()
        learned = functional.softplus((hidden * output_weights).sum(1) + output_biases)
        return learned + is_decisive.to(learned) * self.decisive_cost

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
        left_partners = _partners(similarity, left, right)
        right_partners = _partners(similarity.transpose(0, 1), right, left)
        return (
            self._differences(batch, left, right, similarity, left_partners, right_partners),
            self._differences(
                batch, right, left, similarity.transpose(0, 1), right_partners, left_partners
            ),
        )

    def _spread(self, found: Differences, weights: list[Tensor], side: Side) -> Tensor:
        costs = self.costs_of(found.inputs, found.classes, found.is_decisive, weights)
        return costs.new_zeros(side.ids.shape).index_put(
            [found.places[:, 0], found.places[:, 1]], costs
        )

    def _words(
        self, batch: PairBatch, side: Side, keys: Tensor, flags: Tensor, aligned: Aligned
    ) -> _Words:
        before, after = neighbours((keys != 0) & ~has(flags, spelling_flags.ARTICLE))
        cues = flags_of(side, batch.entries[self.cues])
        return _Words(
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
        own: _Words,
        other: _Words,
        similarity: Tensor,
        partners: Tensor,
        theirs: Tensor,
    ) -> Differences:
        details = spelling_details(batch.entries[self.spellings])
        is_inner, is_linked = own.aligned.is_inner, own.aligned.is_inner & own.aligned.is_matched
        matches, has_partner = own.aligned.matches, partners >= 0
        partner_ids = at(other.ids, partners)
        their_before = at(other.before + 1, partners) - 1
        new_before = has_partner & (at(own.keys, own.before) != at(other.keys, their_before))
        new_after = has_partner & (
            at(own.keys, own.after) != at(other.keys, at(other.after + 1, partners) - 1)
        )
        is_content = is_linked & ~has(own.cues | at(other.cues, matches), cue_flags.FUNCTION)
        is_moved = (
            is_linked & ~has(own.flags, spelling_flags.ARTICLE) & crosses(matches, is_content)
        )
        swaps = order_of(
            is_linked.to(similarity),
            matches,
            own.cues * is_inner,
            other.cues * other.aligned.is_inner,
        ).swaps
        synonyms = synonymy(details, own.ids, partner_ids) * own.is_left_over
        antonyms = opposition(batch.entries[self.cues], own.ids, partner_ids) * own.is_left_over

        always = spelling_flags.EXACT | spelling_flags.QUESTION_MARK | spelling_flags.MARKED
        is_special = has(
            own.flags, spelling_flags.NAME | spelling_flags.DECISIVE | spelling_flags.UNKNOWN
        )
        is_special = (is_special | has(own.cues, cue_flags.NEGATOR)) & (
            synonyms < self.least_synonymy
        )
        both = own.flags | at(other.flags, matches)
        is_exact = (
            is_linked & has(both, spelling_flags.EXACT) & ~has(both, spelling_flags.UNIT)
        )  # $5, 5 dollars
        # The preposition before this word's match, where this one stands before that word
        governed = at(own.aligned.is_matched * (matches + 1), own.after) - 1
        rival = at(other.before + 1, governed) - 1
        is_replaced = is_inner & has(own.flags & at(other.flags, rival), spelling_flags.PREPOSITION)
        is_replaced = is_replaced & (own.keys != at(other.keys, rival))
        is_decisive = (
            (own.is_left_over & (has(own.flags, always) | is_special | (antonyms >= 1)))
            | (
                is_replaced
                & (synonymy(details, own.ids, at(other.ids, rival)) < self.least_synonymy)
            )
            | (is_exact & crosses(matches, is_exact))
            | (is_moved & has(own.cues, cue_flags.NEGATOR))
            | (swaps > 0.5)
        )

        positions = torch.arange(partners.size(0), device=partners.device).unsqueeze(1)
        weights = batch.entries[self.table].weights
        own_weights, partner_weights = by_id(weights, own.ids), by_id(weights, partner_ids)
        lemmas = details.lemmas[own.ids]
        columns = [
            own.is_left_over,
            has_partner,
            has_partner & (at(theirs, partners) == positions),
            similarity.gather(1, partners.clamp(min=0).unsqueeze(1))[:, 0] * has_partner,
            own.is_left_over & (lemmas >= 0) & (lemmas == details.lemmas[partner_ids]),
            synonyms,
            antonyms,
            own_weights / (own_weights + 1),
            partner_weights / (partner_weights + 1),
            is_moved,
            new_before,
            new_after,
            at(own.is_left_over, own.before),
            at(own.is_left_over, own.after),
            swaps > 0.5,
            has(own.cues, cue_flags.NEGATIVE),
            is_decisive,
        ]
        places = (own.is_left_over | is_moved | is_decisive).nonzero()
        word, pair = places[:, 0], places[:, 1]
        # The words before count only where they differ, so that a shared opening changes nothing.
        seen = [
            own.ids,
            partner_ids,
            at(own.ids, own.before) * new_before,
            at(other.ids, their_before) * new_before,
        ]
        return Differences(
            places,
            torch.stack([column[word, pair].to(similarity) for column in columns], 1),
            details.classes[torch.stack(seen, 2)[word, pair]],
            is_decisive[word, pair],
        )


def _partners(similarity: Tensor, own: _Words, other: _Words) -> Tensor:
    """(words, pairs): a word's match; for one left over, the first closest that is too; or -1."""
    best, closest = similarity.detach().masked_fill(~other.is_left_over, -1.0).max(1)
    found = torch.where(own.aligned.is_matched, own.aligned.matches, closest)
    return found.masked_fill(~own.aligned.is_matched & ~(own.is_left_over & (best >= 0)), -1)
