"""The errors that the library raises."""


class StsnnError(Exception):
    """The base of all stsnn errors. Its message is one line that names the cause."""


class InputError(StsnnError, ValueError):
    """Pairs, labels, a file or an argument cannot be used as given."""


class RowError(InputError):
    """One row cannot be scored. `row` is its position, from 0."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(row, reason)
        self.row = row
        self.reason = reason

    def __str__(self) -> str:
        return f"row {self.row}: {self.reason}"


class ConfigError(StsnnError):
    """A config does not describe a model."""


class UnknownRuleError(ConfigError):
    """A config or a stored part names a rule that this release does not have."""


class DependencyError(StsnnError):
    """An optional package, or data that it needs, is not installed."""


class CheckpointError(StsnnError):
    """A checkpoint is absent, damaged or too new, or cannot be written."""


class DeviceError(StsnnError):
    """The requested device is unknown or absent."""
