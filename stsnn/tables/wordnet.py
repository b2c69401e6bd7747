"""Path, Wu-Palmer and Leacock-Chodorow similarity, best over the senses of two words."""

import math

import torch
from torch import Tensor

from stsnn.tables.base import Entries, Table, plain_entries
from stsnn.tables.unknown import same_unknown_words
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text import ragged
from stsnn.text.lexicon import Lexicon


class WordNet(Table):
    """Stores the graph. A word's ancestors, with their least distances, are found when it is met.

    The best path between two words is the least sum of distances over their shared ancestors.
    Words with none, and words that WordNet lacks, score 0, even against themselves. Each measure
    has a second form, such as `path_or_same`, in which a word that WordNet lacks matches itself.
    """

    sense_counts: Tensor  # (words,) uint8
    senses: Tensor  # (senses,) int32: each word's synsets, end to end
    parent_counts: Tensor  # (synsets,) uint8
    parents: Tensor  # (links,) int32
    depths: Tensor  # (synsets,) uint8: nodes on the longest path from a root, both ends counted
    taxonomy_depths: Tensor  # (synsets,) uint8: the depth of the synset's part of speech
    root_distances: Tensor  # (synsets,) uint8: to synset 0, the root that verbs share; else 0
    sense_offsets: Tensor
    parent_offsets: Tensor

    def __init__(self, spellings: Tensor, **graph: Tensor) -> None:
        measures = ["path", "wu_palmer", "leacock_chodorow"]
        measures += [f"{name}_or_same" for name in measures]
        super().__init__(measures, same_word_scores_1=False)
        self.vocabulary = Vocabulary(spellings)
        stored = ("sense_counts", "senses", "parent_counts", "parents", "depths", "taxonomy_depths")
        for name in (*stored, "root_distances"):
            self.register_buffer(name, graph[name])
        for name in ("sense", "parent"):
            offsets = ragged.offsets_of(graph[f"{name}_counts"])
            self.register_buffer(f"{name}_offsets", offsets, persistent=False)
        self.highest_lch = math.log(2 * int(self.taxonomy_depths.max()))

    def forward(self, lexicon: Lexicon) -> Entries:
        """`details` are each id's number of ancestors, then all ancestors and their distances."""
        rows = self.vocabulary(lexicon.hashes)
        counts = self.sense_counts[rows].long() * (rows >= 0)
        owners = torch.repeat_interleave(counts)
        synsets = ragged.gather(self.senses, self.sense_offsets[rows], counts).long()

        # Each find is one number, (id, synset, distance), so that sorting groups and ranks them.
        is_verb = self.root_distances[synsets] > 0
        finds = [(owners[is_verb] << 32) | self.root_distances[synsets[is_verb]]]
        distance = 0
        while synsets.size(0) > 0:
            finds.append((owners << 32) | (synsets << 8) | distance)
            fan = self.parent_counts[synsets].long()
            owners = owners.repeat_interleave(fan)
            synsets = ragged.gather(self.parents, self.parent_offsets[synsets], fan).long()
            distance += 1
        found = torch.cat(finds).sort()[0]
        found = found[(found >> 8).diff(prepend=found.new_full([1], -1)) != 0]

        sizes = torch.bincount(found >> 32, minlength=rows.size(0))
        return plain_entries(rows, lexicon, [sizes, (found >> 8) & 0xFFFFFF, found & 0xFF])

    def similarities(
        self, entries: Entries, left_ids: Tensor, right_ids: Tensor
    ) -> dict[str, Tensor]:
        left_words, right_words, pairs = left_ids.size(0), right_ids.size(0), left_ids.size(1)
        left_firsts, right_firsts = _first_occurrences(left_ids), _first_occurrences(right_ids)
        left_keys, left_positions, left_distances = _ancestors(entries, left_ids, left_firsts)
        right_keys, right_positions, right_distances = _ancestors(entries, right_ids, right_firsts)

        # Join the two sides on (pair, ancestor).
        right_keys, order = right_keys.sort()
        lows = torch.searchsorted(right_keys, left_keys)
        meetings = torch.searchsorted(right_keys, left_keys, right=True) - lows
        left, right = torch.repeat_interleave(meetings), ragged.gather(order, lows, meetings)
        ancestors, pair = left_keys[left] & 0xFFFFFF, left_keys[left] >> 24
        cells = (left_positions[left] * right_words + right_positions[right]) * pairs + pair

        links = (left_distances[left] + right_distances[right]).float()
        depths = 2 * self.depths[ancestors].float()
        lch = (2 * self.taxonomy_depths[ancestors].float() / (links + 1)).log() / self.highest_lch
        values = {
            "path": 1 / (links + 1),
            "wu_palmer": depths / (links + depths),
            "leacock_chodorow": lch.clamp(max=1.0),
        }
        own_cells = (left_firsts.unsqueeze(1) * right_words + right_firsts) * pairs
        own_cells = own_cells + torch.arange(pairs, device=cells.device)
        is_same_unknown = same_unknown_words(entries, left_ids, right_ids)
        matrices: dict[str, Tensor] = {}
        for name, value in values.items():
            best = value.new_zeros(left_words * right_words * pairs)
            matrices[name] = best.scatter_reduce_(0, cells, value, "amax")[own_cells]
            matrices[name + "_or_same"] = matrices[name].masked_fill(is_same_unknown, 1.0)
        return matrices


def _first_occurrences(ids: Tensor) -> Tensor:
    """(words, pairs): where the word first stands in its text."""
    return (ids.unsqueeze(1) == ids).to(torch.uint8).argmax(0)


def _ancestors(entries: Entries, ids: Tensor, firsts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each ancestor of each word: a (pair, ancestor) key, the word's position, the distance.

    A repeated word is left out, or a long text of one word would make the join enormous.
    """
    sizes, synsets, distances = entries.details[0], entries.details[1], entries.details[2]
    is_first = firsts == torch.arange(ids.size(0), device=ids.device).unsqueeze(1)
    counts, starts = (sizes[ids] * is_first).flatten(), ragged.offsets_of(sizes)[ids].flatten()
    slots = torch.repeat_interleave(counts)
    keys = ((slots % ids.size(1)) << 24) | ragged.gather(synsets, starts, counts)
    return keys, slots // ids.size(1), ragged.gather(distances, starts, counts)
