"""Compile forests, automata and DEVS networks from constrained English to Python and Verilog."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that the command line starts at once.
_PUBLIC = {
    "HardwareOptions": "sesc.backends.design",
    "Model": "sesc.models.base",
    "SescError": "sesc.diagnostics",
    "load": "sesc.models.load",
    "loads": "sesc.models.load",
    "from_sklearn": "sesc.models.importing",
    "import_model": "sesc.models.importing",
    "train": "sesc.models.fitting",
    "shrink": "sesc.models.shrinking",
    "regex": "sesc.models.automaton",
    "train_to_budgets": "sesc.models.budgets",
    "LutForestClassifier": "sesc.estimator",
    "compare": "sesc.models.hierarchy",
    "check_homomorphism": "sesc.models.hierarchy",
    "minimise": "sesc.models.hierarchy",
    "explore": "sesc_sim.explore.study",
    "Study": "sesc_sim.explore.study",
    "Real": "sesc_sim.explore.inputs",
    "Integer": "sesc_sim.explore.inputs",
    "Choice": "sesc_sim.explore.inputs",
    "Command": "sesc_sim.explore.command",
    "StudyError": "sesc_sim.explore.errors",
    "run_study": "sesc.studies.running",
    "save_results": "sesc.studies.results",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'sesc' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return __all__
