"""The error for a study that cannot be set up or resumed."""

from sesc_sim.errors import SimulationError


class StudyError(SimulationError, ValueError):
    """A bad space, setting or log. A run that fails is recorded instead of raising this.

    `key` is the setting or the input at fault, if one is.
    """

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


class MismatchError(StudyError):
    """The study cannot go on from the runs in its log."""


class ChangedObjectiveError(MismatchError):
    """The runs in the log came from an objective that has changed since."""
