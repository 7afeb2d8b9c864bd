"""The error for a study that cannot be set up or resumed."""

from sesc_sim.errors import SimulationError


class StudyError(SimulationError, ValueError):
    """A bad space, setting or log. A run that fails is recorded instead of raising this."""


class ChangedObjectiveError(StudyError):
    """The runs in the log came from an objective that has changed since."""
