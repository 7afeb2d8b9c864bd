"""A classifier's moves, compiled by Numba.

A row's merit is its weight times the square root of the softmax probability of its label, so a
hopeless row counts for little.
"""

import numpy as np

from sesc.forest.training.moves import (
    ASKED,
    Array,
    Rows,
    Sweep,
    Tables,
    Workspace,
    answers_to,
    compiled,
    find_cells,
    refit,
)

_ONE = np.float32(1)


@compiled
def improve_class(
    rows: Rows,
    tables: Tables,
    chosen: Array,
    questions: tuple[Array, Array],
    scores: Array,
    odds: Array,
    sharpness: float,
    draws: Array,
    sweep: Sweep,
    space: Workspace,
) -> None:
    """Refit each `chosen` table of one class in turn.

    `questions` is each one's cost and feature. `odds` is exp(sharpness * scores). `draws` are
    uniform, and twice as many as the rows.
    """
    count, owner, room = len(rows.labels), tables.owner[chosen[0]], sweep.room
    fixed, moving = _rivals(rows.labels, odds, owner, sharpness)
    cells, new_cells, factor = space.cells, space.new_cells, np.float32(np.exp(sharpness))
    for t in chosen:
        before = tables.truth[t]
        find_cells(rows.by_question, tables.asks[t], cells)
        total = _gains(rows, owner, cells, before, factor, fixed, moving, space.gains)
        if total <= 0:
            continue
        room = refit(
            rows.by_question, rows.by_row, tables, t, questions, total, draws, sweep, room, space
        )
        after, score = tables.truth[t], scores[owner]
        labels, inverse = rows.labels, _ONE / factor
        for i in range(count):
            change = np.int16((after >> new_cells[i] & 1) - (before >> cells[i] & 1))
            score[i] += change
            step = factor if (change > 0) != (labels[i] == owner) else inverse
            moving[i] *= step if change else _ONE


@compiled
def _rivals(labels: Array, odds: Array, owner: int, sharpness: float) -> tuple[Array, Array]:
    """1 / probability of each row's label, as the parts that `owner`'s score leaves and moves."""
    count = len(labels)
    fixed, moving = np.zeros(count, np.float32), np.empty(count, np.float32)
    own = np.zeros(count, np.float32)
    # A tie goes to the first class, which is worth half a point to it.
    ahead, behind = np.float32(np.exp(sharpness / 2)), np.float32(np.exp(-sharpness / 2))
    for k in range(len(odds)):
        rival, counts = odds[k], np.float32(k != owner)
        for i in range(count):
            same = np.float32(labels[i] == k)
            own[i] += same * rival[i]
            fixed[i] += (_ONE - same) * counts * rival[i] * (ahead if k < labels[i] else behind)
    rival = odds[owner]
    for i in range(count):
        others = fixed[i] / own[i]
        mine = rival[i] / own[i] * (ahead if owner < labels[i] else behind)
        moving[i] = others if labels[i] == owner else mine
        fixed[i] = _ONE if labels[i] == owner else _ONE + others
    return fixed, moving


@compiled
def _gains(
    rows: Rows,
    owner: int,
    cells: Array,
    truth: int,
    factor: np.float32,
    fixed: Array,
    moving: Array,
    gains: Array,
) -> float:
    """Fill in each row's gain, and give the sum of their sizes."""
    total, inverse, labels, weights = np.float32(0), _ONE / factor, rows.labels, rows.weights
    for i in range(len(cells)):
        wrong = (truth >> cells[i] & 1 == 1) != (labels[i] == owner)
        now = _ONE / np.sqrt(fixed[i] + moving[i])
        flipped = _ONE / np.sqrt(fixed[i] + moving[i] * (inverse if wrong else factor))
        size = weights[i] * abs(flipped - now)
        gains[i] = size if labels[i] == owner else -size
        total += size
    return float(total)


@compiled
def try_replacing(
    rows: Rows,
    tables: Tables,
    scores: Array,
    old: int,
    new: int,
    needed: float,
    sharpness: float,
) -> None:
    """Ask `new` wherever `old` is asked, if that gains more merit than is `needed`."""
    users, differing = np.empty(len(tables.asks), np.int64), np.empty(len(rows.labels), np.int64)
    user_count = count = 0
    for t in range(len(tables.asks)):
        users[user_count] = t
        asks_old = asks_new = False
        for q in tables.asks[t]:
            asks_old, asks_new = asks_old or q == old, asks_new or q == new
        if asks_old and asks_new:
            return
        user_count += asks_old
    before, in_before = answers_to(rows.by_question, old)
    after, in_after = answers_to(rows.by_question, new)
    for i in range(len(before)):
        differing[count] = i
        count += (before[i] & in_before != 0) != (after[i] & in_after != 0)
    changed, gain = np.empty((count, len(scores)), np.int16), 0.0
    for n in range(count):
        i, score = differing[n], changed[n]
        for k in range(len(scores)):
            score[k] = scores[k, i]
        gain -= rows.weights[i] * _merit(score, rows.labels[i], sharpness)
        for t in users[:user_count]:
            cell = flip = 0
            for j in range(ASKED):
                cell |= rows.by_row[i, tables.asks[t, j]] << j
                flip |= (tables.asks[t, j] == old) << j
            change = (tables.truth[t] >> (cell ^ flip) & 1) - (tables.truth[t] >> cell & 1)
            score[tables.owner[t]] += change
        gain += rows.weights[i] * _merit(score, rows.labels[i], sharpness)
    if gain > needed:
        for n in range(count):
            for k in range(len(scores)):
                scores[k, differing[n]] = changed[n, k]
        for t in users[:user_count]:
            for j in range(ASKED):
                if tables.asks[t, j] == old:
                    tables.asks[t, j] = new
        tables.uses[new] += tables.uses[old]
        tables.uses[old] = 0


@compiled
def _merit(score: Array, label: int, sharpness: float) -> float:
    total = 1.0
    for k in range(len(score)):
        if k != label:
            total += np.exp(sharpness * (score[k] - score[label] + (0.5 if k < label else -0.5)))
    return float(1 / np.sqrt(total))
