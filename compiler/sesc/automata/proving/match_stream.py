"""The proof of an acceptor that answers with a stream of matches."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence

from sesc.automata.match_ends import match_ends
from sesc.automata.proving.core import AcceptorCore
from sesc.automata.proving.draining import END_OF_STRING, prove_draining
from sesc.automata.proving.flows import Sweep
from sesc.automata.proving.machine import Machine
from sesc.automata.proving.records import OFFSET_BITS, Record, prove_frame, record_ports
from sesc.automata.proving.strings import Progress, Strings
from sesc.diagnostics import counted
from sesc.verify.proving.flattening import Pipeline
from sesc.verify.proving.logic import Word
from sesc.verify.proving.outcome import Deadline
from sesc.verify.proving.ports import StreamPorts
from sesc.verify.proving.reading import Netlist
from sesc.verify.proving.replay import RESET, Fault, Inputs, Outputs, shown
from sesc.verify.proving.wrapper import PATIENCE
from sesc_sim.hdl.manifest import Manifest

# A replay goes on for this long after its last beat, for the matches to leave.
_CYCLES_TO_DRAIN = 300
# More than any record needs to pass from the queue to the ports.
_MOST_STAGES = 20


class MatchStreamCore(AcceptorCore):
    def ports(self, netlist: Netlist, manifest: Manifest) -> StreamPorts:
        self._outputs = netlist.outputs
        return record_ports(netlist, manifest)

    @property
    def pause(self) -> int:
        return self.rules.silence + _CYCLES_TO_DRAIN

    def timing(self, ports: StreamPorts) -> str:
        return "each match comes once and in order, under any back-pressure"

    def bits_by_pattern(
        self,
        ports: StreamPorts,
        pipeline: Pipeline,
        sweep: Sweep | None,
        answer: Word,
        deadline: Deadline,
    ) -> list[Word]:
        ids, lanes = self.automaton.numbers, self.rules.lanes
        record = Record.of(answer, lanes, len(ids))
        prove_draining(ports, self._outputs, ids, lanes, deadline)
        whole = Machine(ports, pipeline, [ports.kept, *record.bits], self.rules, sweep)
        prove_frame(whole, len(ids), deadline)
        return [[*marks[lanes:], *marks[:lanes]] for marks in zip(*record.slots, strict=True)]

    def first_fault(
        self, ports: StreamPorts, cycles: Sequence[Inputs], seen: Sequence[Outputs]
    ) -> Fault | None:
        resets = [at for at, inputs in enumerate(cycles) if inputs.get(RESET)]
        for reset, end in zip(resets, [*resets[1:], len(cycles)], strict=True):
            run = [*zip(cycles[reset + 1 : end], seen[reset + 1 : end], strict=False)]
            for now, lines in self._complaints(ports, run):
                lines.append(f"replayed in Icarus: {counted(now, 'cycle')} after a reset")
                return Fault(lines, cycles[: reset + now + 1])
        return None

    def _complaints(
        self, ports: StreamPorts, run: Sequence[tuple[Inputs, Outputs]]
    ) -> Iterator[tuple[int, list[str]]]:
        """A match may hang on later bytes, so only strings that the run completes are judged."""
        strings, owed = Strings(self.rules), defaultdict[int, deque[_Owed]](deque)
        for now, (inputs, outputs) in enumerate(run, 1):
            taken = bool(inputs.get("s_axis_tvalid") and outputs["s_axis_tready"])
            if (sent := strings.follow(inputs, taken)) and sent.ends and sent.fair:
                ends = match_ends(self.automaton, sent.string)
                matches = [(at, self.automaton.numbers[place]) for at, place in ends]
                owed[sent.flow].append(_Owed(sent, now, matches))
        held: Mapping[str, int | None] = {}
        quiet = 0
        for now, (inputs, outputs) in enumerate(run, 1):
            beat = {port: value for port, value in outputs.items() if port.startswith("m_axis_")}
            offering, flow = beat["m_axis_tvalid"], beat.get("m_axis_tid", 0)
            quiet = 0 if offering or now <= ports.waking else quiet + 1
            waited = ports.latency + _MOST_STAGES + PATIENCE
            late = [each[0] for each in owed.values() if each and each[0].ended + waited < now]
            if None in (offering, outputs["s_axis_tready"]) or (offering and None in beat.values()):
                yield now, [f"an output is {shown(None)}"]
            elif held and beat != held:
                yield now, ["a match changes before it is taken"]
            elif quiet > waited and late:
                yield now, [f"input:   {self.told(late[0].sent)}", "its answers do not all come"]
            elif quiet > waited and not outputs["s_axis_tready"]:
                yield now, ["s_axis_tready is 0, although there is room for a beat"]
            held = beat if offering and not inputs.get("m_axis_tready") else {}
            if offering and not held and (due := owed[flow or 0]):
                if lines := due[0].take(beat["m_axis_tdata"] or 0, bool(beat["m_axis_tlast"])):
                    yield now, [f"input:   {self.told(due[0].sent)}", *lines]
                if beat["m_axis_tlast"]:
                    due.popleft()


class _Owed:
    """A string's matches as (offset, id), which may come in any order at one offset."""

    def __init__(self, sent: Progress, ended: int, matches: list[tuple[int, int]]) -> None:
        self.sent, self.ended, self._matches = sent, ended, matches

    def take(self, data: int, last: bool) -> list[str]:
        """What is wrong with this as the next answer."""
        got = divmod(data, 1 << OFFSET_BITS)[::-1]
        due = [match for match in self._matches if match[0] == self._matches[0][0]]
        if last != bool(due) and got in (due or [(len(self.sent.string), END_OF_STRING)]):
            self._matches = [match for match in self._matches if match != got]
            return []
        wanted = _spelt(*(due or [(len(self.sent.string), END_OF_STRING)])[0], not due)
        return [f"model:   {wanted}", f"Verilog: {_spelt(*got, last)}"]


def _spelt(offset: int, number: int, last: bool) -> str:
    what = "the end" if number == END_OF_STRING else f"pattern {number}"
    return f"{what} at {offset}{', with m_axis_tlast' * last}"
