"""One bit of logic for each distinct question."""

import math
from functools import cache

from sesc.forest.inputs import offsets
from sesc.forest.ir import Forest, Question
from sesc.forest.types import InputType
from sesc.forest.writer import spell_question
from sesc.rtl.circuit import Circuit
from sesc.rtl.compare import at_most_constant
from sesc.rtl.names import legal
from sesc.rtl.netlist import Net

# Gates are smaller than the carry chain that `<=` becomes, but take far longer to write out and
# to synthesise. Past this many compared bits a forest needs the memory style to fit any part.
_MOST_BITS_AS_GATES = 250_000


class Comparators:
    def __init__(self, circuit: Circuit, sample: Net, forest: Forest) -> None:
        self._circuit = circuit
        self._sample = sample
        self._features = features = forest.features
        self._offsets = offsets(features)
        compared = sum(features[question.feature].type.width for question in forest.questions())
        self._as_gates = compared <= _MOST_BITS_AS_GATES
        self._field = cache(self._slice)
        self._float = cache(self._unpack_float)
        self.answer = cache(self._answer)

    def _answer(self, question: Question) -> Net:
        c, feature = self._circuit, self._features[question.feature]
        outer, c.part = c.part, "comparators"
        kind, number = feature.type, question.feature
        if question.limit is not None:
            net = self._at_most(number, question.limit, question.missing)
        else:
            within = [
                c.all([c.not_(self._below(number, low)), self._at_most(number, high)])
                for low, high in question.ranges
            ]
            net = c.any(
                [*within, self._float(number)[2] if question.missing and kind.floating else 0]
            )
        c.part = outer
        said = spell_question(question, self._features)
        return c.named(net, f"{self._field(number).name or 'x'}_test", said)

    def _below(self, number: int, value: float) -> Net:
        if value == -math.inf:
            return self._circuit.net(0)
        return self._at_most(number, float(self._features[number].type.before(value)))

    def _at_most(self, number: int, limit: float, missing: bool = False) -> Net:
        c, kind = self._circuit, self._features[number].type
        if not kind.floating:
            if not kind.lowest <= limit < kind.highest:
                return c.net(limit >= kind.highest)
            return self._compare(self._field(number), int(limit / kind.step))
        # The bits of a float's magnitude are in the order of its size, with NaN above infinity.
        magnitude, negative, is_nan = self._float(number)
        size = int(kind.bits(abs(limit)))
        if limit >= 0:
            ordinary = c.any([negative, self._compare(magnitude, size, kind)])
        else:
            ordinary = c.all([negative, c.not_(self._compare(magnitude, size - 1, kind))])
        return c.any([ordinary, is_nan]) if missing else ordinary

    def _compare(self, value: Net, limit: int, floating: InputType | None = None) -> Net:
        if not self._as_gates:
            return self._circuit.at_most(value, limit)
        return at_most_constant(self._circuit, value, limit, floating.mantissa if floating else 0)

    def _slice(self, number: int) -> Net:
        name, kind = self._features[number][:2]
        signed = kind.signed and not kind.floating
        field = self._circuit.bits(self._sample, self._offsets[number], kind.width, signed)
        return self._circuit.named(field, legal(name), str(kind))

    def _unpack_float(self, number: int) -> tuple[Net, Net, Net]:
        """The magnitude, whether the sign is negative and the value a number, and whether NaN."""
        c, kind, field = self._circuit, self._features[number].type, self._field(number)
        magnitude = c.named(c.bits(field, 0, kind.width - 1), f"{field.name}_size")
        a_number = self._compare(magnitude, int(kind.bits(math.inf)), kind)
        negative = c.all([c.bits(field, kind.width - 1), a_number])
        c.named(a_number, f"{field.name}_present")
        return magnitude, c.named(negative, f"{field.name}_negative"), c.not_(a_number)
