"""The search methods by name, and what every adaptive one does before and after its own step."""

from collections.abc import Callable
from typing import NamedTuple

from sesc_sim.explore.methods import confirm, design, lantern, optimise, pioneer, tead, varbo
from sesc_sim.explore.methods.round import Round


class Method(NamedTuple):
    """A step, and the shares of the budget for the design before it and confirmation after it."""

    step: Callable[[Round], None]
    design_share: Callable[[int], float]
    confirm_share: float


_ADAPTIVE = {
    "ei": Method(optimise.ei, lambda _: 0.08, 0.06),
    "turbo": Method(optimise.turbo, lambda _: 0.08, 0.06),
    "tead": Method(tead.tead, lambda _: 0.08, 0.06),
    "pioneer": Method(pioneer.pioneer, pioneer.design_share, 0.12),
    "varbo": Method(varbo.varbo, lambda _: varbo.DESIGN_SHARE, 0.02),
    "lantern": Method(lantern.lantern, lantern.design_share, 0.12),
}
METHODS = ("montecarlo", "design", *_ADAPTIVE)


def fill(round_: Round, name: str) -> None:
    """Choose the round's points. It stays empty only when no point is left to try."""
    if name == "montecarlo":
        design.montecarlo(round_)
        return
    if name == "design":
        design.design(round_, 1.0)
        return
    method = _ADAPTIVE[name]
    if design.design(round_, method.design_share(round_.space.dimensions)):
        return
    share = method.confirm_share
    if name == "lantern" and round_.calm():
        share = _ADAPTIVE["varbo"].confirm_share
    reserve = confirm.reserve(round_, share)
    if round_.left <= reserve:
        round_.size = round_.left
        confirm.confirm(round_, round_.left)
    else:
        round_.size = min(round_.size, round_.left - reserve)
        design.probe_noise(round_)
    if round_.room:
        method.step(round_)
        design.survey(round_, round_.room)
    if not round_.points and not round_.evidence.count("confirm"):
        confirm.confirm(round_, min(round_.left, 10))
