"""Trains forests to budgets of LUTs."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Unpack

from sesc.diagnostics import UsageError
from sesc.forest.hardware.fused.design import fused_forest
from sesc.forest.ir import Forest
from sesc.forest.training.problem import ProblemOptions, read_problem
from sesc.forest.training.search import Trained, train_within
from sesc.hardware.cost.synthesis import PLAIN_FLOWS, count_luts
from sesc.hardware.design import HardwareOptions
from sesc.rtl.netlist import LUT_INPUTS
from sesc.tables.files import TableSource
from sesc.tables.training_set import ColumnOrValues
from sesc_sim.hdl.tools import usable

MOST_EFFORT = 1000


def train_to_budgets(
    data: TableSource,
    label: ColumnOrValues,
    budgets: Sequence[int],
    *,
    effort: float = 1.0,
    teacher: Any = None,
    synthesise: bool = True,
    **options: Unpack[ProblemOptions],
) -> list[Trained]:
    """For each budget of LUTs, the best forest on a file, a frame or an array.

    `teacher` is a forest, the path of one, or any fitted estimator that reads these columns.
    Without `synthesise`, or without Yosys, areas are estimates.
    """
    if not 0 < effort <= MOST_EFFORT:
        message = f"--effort must be above 0 and at most {MOST_EFFORT:,}"
        raise UsageError(message, code="bad-option-value")
    if not all(isinstance(luts, Integral) for luts in budgets):
        raise UsageError("a budget is a whole number of LUTs", code="bad-option-value")
    problem = read_problem(data, label, **options)
    counter = _synthesised_luts if synthesise and usable("yosys") else None
    return train_within(problem, budgets, effort, teacher, counter)


def _synthesised_luts(forest: Forest, budget: int) -> int:
    """The flow with carry chains is slow to start, and wins only where sums are long."""
    design = fused_forest(forest, HardwareOptions(interface="bare", stages=0))
    totals = len(forest.classes) if len(forest.classes) > 2 else 1
    chained = len(forest.trees) > LUT_INPUTS * totals
    if chained:
        flows = ["xilinx"] if 4 * len(forest.trees) > budget else PLAIN_FLOWS
        return count_luts(design, flows).luts
    luts = count_luts(design, ["generic"]).luts
    return luts if luts <= budget else min(luts, count_luts(design, ["xilinx"]).luts)
