"""UTF-8 bytes to words, by the rules that a checkpoint stores."""

from torch import Tensor

from stsnn.errors import UnknownRuleError
from stsnn.stored import StoredModule, pack_spellings, unpack_spellings
from stsnn.text.folding import Folding
from stsnn.text.joiners import JOINER_RULES
from stsnn.text.splitting import SplitText, split_text
from stsnn.text.unicode import build_fold_table


class Tokenizer(StoredModule):
    joiner_rules: list[str]  # declared, as TorchScript cannot infer the type of an empty list
    endings: list[str]

    def __init__(
        self,
        range_starts: Tensor,  # these two are a `Folding`
        range_codes: Tensor,
        joiners: Tensor,  # (bytes,): which of `JOINER_RULES` apply, a line each
        clitics: Tensor,  # (bytes,): what follows the apostrophe of a clitic, a line each
    ) -> None:
        super().__init__()
        self.folding = Folding(range_starts, range_codes)
        self.register_buffer("joiners", joiners)
        self.register_buffer("clitics", clitics)
        self.joiner_rules = [name for name in unpack_spellings(joiners) if name]
        self.endings = [ending for ending in unpack_spellings(clitics) if ending]
        if unknown := set(self.joiner_rules) - set(JOINER_RULES):
            raise UnknownRuleError(f"unknown splitting rule {min(unknown)!r}")
        if not all(len(ending) <= 3 and ending.isalpha() for ending in self.endings):
            raise ValueError("a clitic has one to three letters")

    def forward(self, data: Tensor, offsets: Tensor) -> SplitText:
        """`offsets` run from 0 to the length of `data`."""
        return split_text(data, self.folding(data), offsets, self.joiner_rules, self.endings)


def build_tokenizer() -> Tokenizer:
    """For a new model: this Python's Unicode version, and English splitting rules."""
    return Tokenizer(
        **build_fold_table(),
        joiners=pack_spellings(JOINER_RULES),
        clitics=pack_spellings(["s", "d", "m", "re", "ve", "ll"]),
    )
