"""The one error that running a model raises."""


class SimulationError(Exception):
    """A run, a build or a tool failed, for a cause that the message gives the user."""
