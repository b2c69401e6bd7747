"""UTF-8 bytes to words, by the rules that a checkpoint stores."""

from torch import Tensor

from stsnn.errors import UnknownRuleError
from stsnn.stored import StoredModule, pack_spellings, unpack_spellings
from stsnn.text.folding import Folding, find_leads
from stsnn.text.joiners import JOINER_RULES
from stsnn.text.splitting import SplitText, split_text, word_marks
from stsnn.text.unicode import build_fold_table

SIGN_RULES = ("signs", "digit_breaks")


class Tokenizer(StoredModule):
    joiner_rules: list[str]  # declared, as TorchScript cannot infer the type of an empty list
    endings: list[str]

    def __init__(
        self,
        range_starts: Tensor,  # these two are a `Folding`
        range_codes: Tensor,
        joiners: Tensor,  # (bytes,): the splitting rules that apply, a line each
        clitics: Tensor,  # (bytes,): what follows the apostrophe of a clitic, a line each
        range_marks: Tensor | None = None,  # see `Folding`; without it, accents never count
    ) -> None:
        super().__init__()
        self.folding = Folding(
            range_starts,
            range_codes,
            range_starts[:0].clone() if range_marks is None else range_marks,
        )
        self.register_buffer("joiners", joiners)
        self.register_buffer("clitics", clitics)
        self.joiner_rules = [name for name in unpack_spellings(joiners) if name]
        self.endings = [ending for ending in unpack_spellings(clitics) if ending]
        if unknown := set(self.joiner_rules) - {*JOINER_RULES, *SIGN_RULES}:
            raise UnknownRuleError(f"unknown splitting rule {min(unknown)!r}")
        if not all(len(ending) <= 3 and ending.isalpha() for ending in self.endings):
            raise ValueError("a clitic has one to three letters")

    def forward(self, data: Tensor, offsets: Tensor) -> SplitText:
        """`offsets` run from 0 to the length of `data`."""
        leads = find_leads(data)
        codes = self.folding(data, leads)
        return split_text(data, leads, codes, offsets, self.joiner_rules, self.endings)

    def marks(self, text: SplitText) -> Tensor:
        """(words,): see `word_marks`."""
        positions, keys = self.folding.marks(text.data, text.leads)
        return word_marks(text, positions, keys)


def build_tokenizer(reads_signs: bool = False) -> Tokenizer:
    """For a new model, by this Python's Unicode. The papers' models read no signs or accents."""
    return Tokenizer(
        **build_fold_table(with_marks=reads_signs),
        joiners=pack_spellings(JOINER_RULES + SIGN_RULES * reads_signs),
        clitics=pack_spellings(["s", "d", "m", "re", "ve", "ll"]),
    )
