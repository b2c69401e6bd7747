"""Case and accent folding of UTF-8 bytes."""

import torch
from torch import Tensor, nn

from stsnn.text import kinds, ragged, selection


class Folding(nn.Module):
    """Gives each byte one code (see `kinds`), so that positions in the input stay valid.

    A character's folded form fills the places of its own bytes, and the rest are silent.
    """

    range_starts: Tensor  # (ranges,): the first code point of each range, ascending
    range_codes: Tensor  # (ranges, 4): a code for each byte; a bare kind leaves the character as is
    range_marks: Tensor  # (ranges,) or empty: the summed keys of the accents that folding drops
    byte_codes: Tensor  # (256,): the code of each ASCII byte, silent for the others

    def __init__(self, range_starts: Tensor, range_codes: Tensor, range_marks: Tensor) -> None:
        super().__init__()
        self.register_buffer("range_starts", range_starts)
        self.register_buffer("range_codes", range_codes)
        self.register_buffer("range_marks", range_marks)
        ascii_codes = self._look_up(torch.arange(128).to(range_starts))[:, 0]
        byte_codes = torch.cat([ascii_codes, torch.zeros_like(ascii_codes)])
        self.register_buffer("byte_codes", byte_codes, persistent=False)

    def forward(self, data: Tensor, leads: Tensor) -> Tensor:
        """`leads` are from `find_leads`."""
        codes = self.byte_codes.index_select(0, data.int())
        if leads.size(0) == 0:
            return codes

        places, code_points, is_own_byte = _decode(data, leads)
        folded = self._look_up(code_points)
        # The slots beyond a character repeat its first, which spares a mask.
        places = torch.where(is_own_byte, places, leads)
        folded = torch.where(is_own_byte, folded, folded[:, :1])
        return codes.scatter_(0, places.flatten(), folded.flatten())

    def marks(self, data: Tensor, leads: Tensor) -> tuple[Tensor, Tensor]:
        """The last byte of each character that may have or be an accent, and its key or 0."""
        if self.range_marks.size(0) == 0:
            return self.range_marks.long(), self.range_marks.long()
        _, code_points, is_own_byte = _decode(data, leads)
        keys = self.range_marks[torch.searchsorted(self.range_starts, code_points, right=True) - 1]
        marked = selection.narrow(keys != 0)
        return (leads[:, 0] + is_own_byte.sum(1) - 1)[marked], keys[marked].long()

    def _look_up(self, code_points: Tensor) -> Tensor:
        codes = self.range_codes[torch.searchsorted(self.range_starts, code_points, right=True) - 1]
        is_unchanged = (codes != kinds.SILENT) & ((codes & kinds.CODE_POINT) == 0)
        return codes + is_unchanged * code_points.unsqueeze(1)


def find_leads(data: Tensor) -> Tensor:
    """(non-ASCII characters, 1): where the first byte of each is."""
    return ragged.find_few(data, 0xC0).unsqueeze(1)


def _decode(data: Tensor, leads: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For (characters, 1) lead bytes: the next four places, the code point, and its own places."""
    slots = torch.arange(4, device=data.device)
    places = (leads + slots).clamp(max=data.size(0) - 1)
    window = data[places].int()  # (characters, 4)
    size = 2 + (window[:, 0] >= 0xE0).int() + (window[:, 0] >= 0xF0).int()
    lead_bits = window[:, 0] & (torch.full_like(size, 0x7F) >> size)
    tail = window & 0x3F
    bits = (lead_bits << 18) | (tail[:, 1] << 12) | (tail[:, 2] << 6) | tail[:, 3]
    return places, bits >> (6 * (4 - size)), slots < size.unsqueeze(1)
