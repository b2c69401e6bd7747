"""The tagger's features of a single word, without its neighbours."""

import torch
from torch import Tensor

from stsnn.text import kinds
from stsnn.text.hashing import position_keys, scramble
from stsnn.text.lexicon import Lexicon
from stsnn.text.splitting import SplitText, word_ends

SHAPES = 16
MARKS = 128


def affix_buckets(lexicon: Lexicon, buckets: int) -> Tensor:
    """(ids, 8): buckets of each word's last 1 to 5 and first 1 to 3 characters."""
    steps = torch.arange(5, device=lexicon.starts.device)
    starts, lengths = lexicon.starts.unsqueeze(1), lexicon.lengths.unsqueeze(1)
    places = torch.stack([starts + lengths - 1 - steps, starts + steps], 1)  # (ids, 2, 5)
    outside = (steps >= lengths).unsqueeze(1)
    characters = lexicon.characters[places.masked_fill(outside, 0)].masked_fill(outside, ord(" "))
    hashes = (characters * position_keys(10, steps.device).view(2, 5)).cumsum(2)
    return scramble(hashes.flatten(1)[:, :8]) % buckets


def shapes_and_marks(text: SplitText) -> Tensor:
    """(words, 2): the case or kind of a word's two ends, and `SHAPES` plus the mark after it."""
    first, last = word_ends(text)
    # From 0 to 3: symbol or mark, digit, letter, capital
    ends = (text.codes[torch.stack([first, last])].clamp(min=kinds.SYMBOL) - kinds.SYMBOL) >> 21
    text_ends = text.code_offsets[1:].repeat_interleave(text.words.word_offsets.diff())
    following = text.codes[(last + 1).clamp(max=text.codes.size(0) - 1)]
    # Double quotes count as spaces, because files add them round their cells.
    is_mark = (following >= kinds.PUNCTUATION) & (following < kinds.PUNCTUATION + 128)
    is_mark = is_mark & (following != kinds.QUOTE) & (last + 1 < text_ends)
    return torch.stack([4 * ends[0] + ends[1], 16 + (following & 127) * is_mark], 1).long()


def neighbours(starts_text: Tensor) -> Tensor:
    """(words, 3): positions, from 1, of the previous word, the word and the next; 0 for none."""
    own = torch.arange(1, starts_text.size(0) + 1, device=starts_text.device)
    previous = (own - 1) * ~starts_text
    following = (own * ~starts_text * (own > 1)).roll(-1)
    return torch.stack([previous, own, following], 1)


def text_starts(word_offsets: Tensor, words: int) -> Tensor:
    """(words,): the word is the first of its text."""
    flags = torch.zeros([words + 1], dtype=torch.bool, device=word_offsets.device)
    return flags.index_fill_(0, word_offsets, 1)[:words]
