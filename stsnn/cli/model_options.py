"""The options that choose a model, and the one place where a command loads it."""

import dataclasses
import functools
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from stsnn.runtime.glossary import Entry
    from stsnn.runtime.runner import Runner
    from stsnn.scorer import Scorer
    from stsnn.storage.arrays import StoredCheckpoint
    from stsnn.storage.checkpoint import Checkpoint


@dataclasses.dataclass(frozen=True)
class Model:
    """Every command that takes `--model` has these options."""

    name: Annotated[
        str, typer.Option("--model", metavar="M", help="A shipped model's name, or a saved folder.")
    ] = "default"
    domain: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Which head to use, in a model with one per domain."),
    ] = None
    glossary: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A table of two columns: short forms, and what they stand for."
        ),
    ] = None
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Also use this sentence-transformers model: a name or a folder."
        ),
    ] = None

    def stored(self) -> "StoredCheckpoint":
        """Every other form of the model is made from this one."""
        return self._with_encoder

    @functools.cached_property
    def _with_encoder(self) -> "StoredCheckpoint":
        from stsnn.runtime.fusion import opened

        stored = self.unopened()
        if self.encoder is None and stored.fusion is None:
            return stored
        if not sys.stderr.isatty():  # as for our own bars
            os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        return opened(stored, self.encoder, self._encoder_device())

    def _encoder_device(self) -> str:
        return "cpu"

    def unopened(self) -> "StoredCheckpoint":
        """Without loading any encoder."""
        from stsnn.runtime.glossary import with_glossary
        from stsnn.storage.arrays import read_stored
        from stsnn.storage.manifest import find_checkpoint

        stored = read_stored(find_checkpoint(self.name))
        return with_glossary(stored, self._entries) if self.glossary else stored

    def fingerprint(self) -> str:
        """For signatures and stopped runs, so it must cover all that `stored` depends on."""
        from stsnn.storage.manifest import digest, find_checkpoint, fingerprint

        own = fingerprint(find_checkpoint(self.name))
        if self.encoder is not None and (fusion := self.stored().fusion):
            sample = (100 * fusion.arrays["fingerprint"][:, :16]).round().astype("<i2")
            own += f"+{Path(self.encoder).name}.{digest(sample.tobytes())[:8]}"
        if not self.glossary:
            return own
        entries = json.dumps(sorted({entry[:2] for entry in self._entries}))
        return f"{own}+{digest(entries.encode())[:8]}"

    @functools.cached_property
    def _entries(self) -> list["Entry"]:
        """Read once, as a file may be a pipe."""
        from stsnn.files.glossary import read_glossary

        return [entry for path in self.glossary or [] for entry in read_glossary(path)]

    def scorer(self, engine: str, device: str) -> "Scorer":
        from stsnn.runtime.engines import device_for
        from stsnn.scorer import Scorer

        device = device_for(device, engine)
        return Scorer(self.stored(), engine, device)


@dataclasses.dataclass(frozen=True)
class OnDevice(Model):
    """For a command that needs the tensor modules."""

    device: Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda or cuda:N.")] = "auto"

    def _encoder_device(self) -> str:
        from stsnn.runtime.engines import device_for

        return device_for(self.device, getattr(self, "engine", "tensor"))

    def checkpoint(self) -> "Checkpoint":
        from stsnn.runtime.engines import device_for
        from stsnn.storage.checkpoint import checkpoint_of

        return checkpoint_of(self.stored(), device_for(self.device, "tensor"))


@dataclasses.dataclass(frozen=True)
class OnEngine(OnDevice):
    """For a command that either engine serves."""

    engine: Annotated[
        str,
        typer.Option(
            metavar="[auto|native|tensor]",
            help="auto picks native on a CPU if the model allows it, and tensor otherwise.",
        ),
    ] = "auto"

    def runner(self) -> "Runner":
        from stsnn.files import unknown_words
        from stsnn.runtime.engines import runner_for

        unknown_words.watch(self.stored())
        return runner_for(self.stored(), self.engine, self.device)
