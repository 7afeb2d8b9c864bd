"""The last step: run the likeliest peaks again on fresh seeds, so that luck is not reported."""

from itertools import cycle, islice

from sesc_sim.explore.inputs import Array
from sesc_sim.explore.methods.pioneer import worth
from sesc_sim.explore.methods.round import Round
from sesc_sim.explore.models.climb import Climb
from sesc_sim.explore.models.landscape import Hill, Landscape

_LEAST_REPEATS = 3


def reserve(round_: Round, share: float) -> int:
    """How many points confirmation takes: its share under noise, else one for each peak."""
    if round_.whole_budget < 8 or round_.left > max(2 * share * round_.budget, 3) + round_.size:
        return 0
    most = share * round_.budget
    if round_.evidence.noisy:
        return max(_LEAST_REPEATS, round(most / round_.space.dimensions**0.3))
    return max(1, min(len(notable(round_.land)), round(most * 0.6)))


def confirm(round_: Round, count: int) -> None:
    land, noisy = round_.land, round_.evidence.noisy
    most = max(1, count // _LEAST_REPEATS) if noisy else count
    summits: list[Array] = []
    for hill in notable(land)[: 3 * most]:
        climb = Climb(land, hill, round_.rng)
        if noisy:
            summits.append(climb.summit)
        elif hill.rival is None or (not climb.merges and climb.gain < 0.05 * hill.depth):
            summits.append(land.x[hill.row])
        if len(summits) == most:
            break
    round_.add("confirm", islice(cycle(summits), count) if noisy else summits)


def notable(land: Landscape) -> list[Hill]:
    """The hills that may deserve the name of peak, the worthiest first."""
    least = max(0.02 * land.scale, land.trend.noise_sd * land.evidence.noisy)
    hills = [hill for hill in land.hills if hill.rival is None or hill.depth > least]
    return sorted(hills, key=lambda hill: -worth(land, hill))
