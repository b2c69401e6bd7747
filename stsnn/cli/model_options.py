"""The options that choose a model, and the one place where a command loads it."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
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
        typer.Option(metavar="NAME", help="One of the model's domains; else its fallback head."),
    ] = None

    def stored(self) -> "StoredCheckpoint":
        """Every other form of the model is made from this one."""
        from stsnn.storage.arrays import read_stored
        from stsnn.storage.manifest import find_checkpoint

        return read_stored(find_checkpoint(self.name))

    def fingerprint(self) -> str:
        """For signatures and stopped runs, so it must cover all that `stored` depends on."""
        from stsnn.storage.manifest import find_checkpoint, fingerprint

        return fingerprint(find_checkpoint(self.name))

    def scorer(self, engine: str, device: str) -> "Scorer":
        from stsnn.runtime.engines import device_for
        from stsnn.scorer import Scorer

        device = device_for(device, engine)
        return Scorer(self.stored(), engine, device)


@dataclasses.dataclass(frozen=True)
class OnDevice(Model):
    """For a command that needs the tensor modules."""

    device: Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda or cuda:N.")] = "auto"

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
            help="auto is native on a CPU, where the model allows, and otherwise tensor.",
        ),
    ] = "auto"

    def runner(self) -> "Runner":
        from stsnn.runtime.engines import runner_for

        return runner_for(self.stored(), self.engine, self.device)
