"""The choice between two classes, against a threshold that may be an input port."""

from sesc.diagnostics import UsageError
from sesc.forest.hardware.manifest import Field
from sesc.forest.ir import Forest
from sesc.forest.scores import as_margin
from sesc.hardware.stream import Stream
from sesc.rtl.circuit import Circuit, Value
from sesc.rtl.netlist import Net, width_of

PORT = "threshold"


def threshold_field(forest: Forest) -> Field:
    """Signed, and wide enough to choose either class always, and to hold the model's own value."""
    if len(forest.classes) != 2:
        raise UsageError(
            "--threshold-port applies only to a forest of two classes", code="option-not-applicable"
        )
    least, most = _lead_range(forest)
    stated = forest.threshold or 0
    return Field(0, width_of(min(least - 1, stated, -1), max(most + 1, stated)), signed=True)


def _lead_range(forest: Forest) -> tuple[int, int]:
    if not forest.groups:
        return as_margin(forest).total_range()
    low, high = forest.total_range()
    return low - high, high - low


def threshold_port(stream: Stream, forest: Forest) -> Net | None:
    """Add the port, if the options ask for it, and give its value."""
    if not stream.options.threshold_port:
        return None
    width = threshold_field(forest).width
    meaning = "the lead that the second class needs; it is read with a sample's last beat"
    bits = stream.extra_input(PORT, width, meaning, (forest.threshold or 0) % (1 << width))
    return stream.circuit.named(stream.circuit.bits(bits, 0, width, signed=True), "lead_needed")


def second_wins(circuit: Circuit, forest: Forest, lead: Net, threshold: Value) -> Net:
    """`lead` is the second class's total less the first's."""
    circuit.named(lead, "lead")
    if forest.ties == "last":
        return circuit.at_most(threshold, lead)
    return circuit.not_(circuit.at_most(lead, threshold))
