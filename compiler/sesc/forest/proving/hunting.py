"""Looks for a sample on which two answers differ, near samples on which their totals do."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.forest.ir import Forest
from sesc.forest.predict import Integers
from sesc.forest.proving.space import Raws, Space
from sesc.verify.proving.outcome import Deadline

BATCH = 2048
_PARENTS = 128
_MOST_ROUNDS = 60

Flags = npt.NDArray[np.bool_]


class Trial(NamedTuple):
    """For each sample: whether the totals differ, and how far that is from changing the answer."""

    promising: Flags
    leads: Integers


class Found(Exception):
    """A sample that tells two things apart, with the threshold and `later` beats that it needs."""

    def __init__(self, sample: Raws, threshold: int = 0, later: Sequence[int] = ()) -> None:
        super().__init__()
        self.sample = sample
        self.threshold = threshold
        self.later = later


def leads(forest: Forest, totals: Integers, doubted: Flags | None = None) -> Integers:
    """How near the winner is to a tie; or, where some classes are `doubted`, one of those is."""
    if totals.shape[1] < 2:
        return np.zeros(len(totals), np.int64)
    totals = totals + np.eye(totals.shape[1], dtype=np.int64)[0] * (forest.threshold or 0)
    second, first = np.sort(totals)[:, -2:].T[:, :, None]
    gaps = first - np.minimum(totals, second)
    if doubted is not None:
        gaps = np.where(doubted | ~doubted.any(axis=1, keepdims=True), gaps, gaps.max())
    return np.asarray(gaps.min(axis=1))


def hunt(space: Space, seeds: Raws, attempt: Callable[[Raws], Trial], deadline: Deadline) -> None:
    """Breeds the promising samples that are nearest to a tie, where one vote changes the answer.

    `attempt` raises Found if it can.
    """
    random = np.random.default_rng(0)
    raws = seeds
    for _ in range(_MOST_ROUNDS):
        trial = attempt(raws)
        if not deadline.seconds:
            break
        order = np.lexsort((random.random(len(raws)), trial.leads, ~trial.promising))
        parents = raws[order[: min(_PARENTS, trial.promising.sum() or _PARENTS)]]
        children, mates = (parents[random.integers(len(parents), size=BATCH)] for _ in range(2))
        donors = np.where(random.random((BATCH, 1)) < 0.3, mates, space.draw([], BATCH, random))
        changed = random.random(children.shape) < 2.0 ** -random.uniform(1, 5, (BATCH, 1))
        raws = np.vstack([parents, np.where(changed, donors, children)])
