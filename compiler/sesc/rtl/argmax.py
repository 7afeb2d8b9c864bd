"""Which of several numbers is greatest."""

from collections.abc import Mapping

from sesc.rtl.circuit import Circuit
from sesc.rtl.compare import at_least
from sesc.rtl.netlist import Net


def argmax(circuit: Circuit, scores: Mapping[int, Net]) -> Net:
    """The key of the greatest score, the earliest on a tie. No score is negative."""
    field = [(score, circuit.net(key)) for key, score in scores.items()]
    while len(field) > 1:
        winners = []
        for (a, a_key), (b, b_key) in zip(field[::2], field[1::2], strict=False):
            first_wins = circuit.named(at_least(circuit, a, b), "first_wins")
            best = circuit.named(circuit.mux(first_wins, a, b), "best_score")
            winners.append(
                (best, circuit.named(circuit.mux(first_wins, a_key, b_key), "best_class"))
            )
        field = winners + field[len(winners) * 2 :]
    return field[0][1]
