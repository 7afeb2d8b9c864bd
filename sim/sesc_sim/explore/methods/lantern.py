"""LANTERN's search steps in turn. Each takes as much of the budget as the response calls for."""

from sesc_sim.explore.methods import pioneer, varbo
from sesc_sim.explore.methods.design import design
from sesc_sim.explore.methods.optimise import ei, turbo
from sesc_sim.explore.methods.round import Round
from sesc_sim.explore.methods.tead import tead

_OPENING_SHARE = 0.01
_PEAKS_SHARE = 0.1
"""What PIONEER keeps of the budget once VarBO has found heavy tails."""


def design_share(dimensions: int) -> float:
    """Among few inputs, half of PIONEER's design comes first: heavy tails may spare the rest."""
    return pioneer.design_share(dimensions) / (2 if dimensions < 3 else 1)


def lantern(round_: Round) -> None:
    """EI, TuRBO and TEAD open briefly. PIONEER follows, and gives way to VarBO on heavy tails."""
    evidence, wild = round_.evidence, round_.calm()
    opening = not evidence.count("pioneer", "varbo")
    if opening and not wild:
        # Wait to see whether the best point so far repeats itself.
        if round_.points and not evidence.count("repeat") and round_.space.dimensions < 3:
            round_.size = len(round_.points)
        else:
            design(round_, pioneer.design_share(round_.space.dimensions))
        if not round_.room:
            return
    if evidence.noisy and not wild:
        varbo.repeat_strays(round_, round_.variability.suspects)
    for step, method in (("ei", ei), ("turbo", turbo), ("tead", tead)) if opening else ():
        with round_.at_most(max(1, round(_OPENING_SHARE * round_.budget)) - evidence.count(step)):
            if round_.room:
                method(round_)
    if not wild:
        pioneer.pioneer(round_)
        return
    if evidence.count("pioneer") < _PEAKS_SHARE * round_.spent:
        with round_.at_most(max(round_.size // 2, 1)):
            pioneer.climb_hills(round_, 0.2)
    varbo.varbo(round_)
