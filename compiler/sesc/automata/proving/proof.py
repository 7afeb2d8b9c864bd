"""Proves an acceptor's fused hardware."""

from sesc.automata.hardware.manifest import AcceptorFacts
from sesc.automata.ir import Automaton
from sesc.automata.proving.core import AcceptorCore
from sesc.automata.proving.match_stream import MatchStreamCore
from sesc.verify.proving.outcome import Deadline, Proof
from sesc.verify.proving.streams import prove_stream
from sesc_sim.hdl.stream import Hardware


def prove_acceptor(automaton: Automaton, design: Hardware, deadline: Deadline) -> Proof:
    if design.manifest.facts(AcceptorFacts).match_stream:
        core = MatchStreamCore(automaton, design.manifest)
        return prove_stream(design, core, deadline, core.first_fault)
    return prove_stream(design, AcceptorCore(automaton, design.manifest), deadline)
