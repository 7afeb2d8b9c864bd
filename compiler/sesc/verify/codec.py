"""What a family supplies to the driver: how to encode its inputs and decode its answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from sesc.hardware.design import Design, HardwareOptions
from sesc.verify.requests import Engine, Request, RunRequest, VerifyRequest
from sesc.verify.results import Run, Verdict
from sesc_sim.hdl.manifest import Manifest

if TYPE_CHECKING:
    from sesc.ir.system import System
    from sesc.verify.proving.outcome import Deadline, Proof
    from sesc_sim.devs import Event, Model
    from sesc_sim.devs.logs import Ignored
    from sesc_sim.hdl.stream import Beat, Hardware, Transaction

Inputs = TypeVar("Inputs")
Answer = TypeVar("Answer")


class Script(NamedTuple):
    """A network, its loaded DEVS model, and the events for its root, in order of time."""

    system: "System"
    model: "Model"
    events: "Sequence[Event]"


class Batch(NamedTuple):
    """What a network did in some whole instants."""

    outputs: "Sequence[Event]"
    sent: "Sequence[Event]" = ()
    ignored: "Sequence[Ignored]" = ()


class Engines(NamedTuple):
    """The ways to run a network, by name or the `quickest`, and the check of modular hardware.

    After a fault, an engine gives the batch that led to it, and then raises.
    """

    run: Mapping[Engine, Callable[[Script, RunRequest], Iterator[Batch]]]
    quickest: Callable[[Script, RunRequest], Iterator[Batch]]
    check_modular: Callable[[Script, VerifyRequest, bool], Verdict]


class Codec(ABC, Generic[Inputs, Answer]):
    """A model as a network that takes and gives events."""

    subject: ClassVar[str]
    """What to call the model in a refusal, such as 'a forest'."""

    refused: ClassVar[tuple[str, ...]]
    """The options of a request that mean nothing to this family."""

    by_sentence: ClassVar[bool] = False
    """Whether the behaviours are the user's own, so that a check should aim at their sentences."""

    answers_in_batches: ClassVar[bool] = False
    """Whether each batch of outputs can be decoded alone, as the run goes on."""

    def under(self, request: Request) -> Self:
        """The codec of the model as the request's options change it."""
        return self

    @abstractmethod
    def read(self, request: Request) -> Inputs:
        """The inputs that the request gives. It is an error if some are needed and none given."""

    def generate(self, request: VerifyRequest, manifest: Manifest | None) -> Inputs:
        """Inputs to verify with, when none are given. Modular hardware has no `manifest` here."""
        return self.read(request)

    @abstractmethod
    def script(self, inputs: Inputs, request: Request, hardware: bool) -> Script:
        """The network and its events. Unless it is for `hardware`, idle parts may be left out."""

    @abstractmethod
    def decode(
        self, inputs: Inputs, script: Script, outputs: "Sequence[Event]"
    ) -> Sequence[Answer]:
        """The answers that the root's outputs spell."""

    @abstractmethod
    def present(self, answers: Sequence[Answer], request: RunRequest) -> Run:
        """The answers in the user's terms."""

    def coverage(self, inputs: Inputs, request: VerifyRequest) -> list[str]:
        """Lines on how much of the model the inputs test, and what they leave out."""
        return []


class Cases(NamedTuple):
    """Inputs that are answered one by one, and what to call the one at each position."""

    values: Any
    name: Callable[[int], str]


class StreamCodec(Codec[Cases, Answer]):
    """A model that also has hardware of its own, with stream ports."""

    name: str
    unit: ClassVar[str]
    """What one case is called."""

    @abstractmethod
    def design(self, options: HardwareOptions, request: Request) -> Design: ...

    @abstractmethod
    def check_manifest(self, manifest: Manifest) -> None:
        """Refuse a folder whose hardware cannot be this model's."""

    @abstractmethod
    def prove(self, design: "Hardware", deadline: "Deadline") -> "Proof":
        """Whether the hardware gives the model's answers on every input."""

    @abstractmethod
    def meaning(self, values: Any) -> Sequence[Answer]:
        """The answers as the .ses states them, worked out without a network."""

    @abstractmethod
    def bench_inputs(self) -> Any:
        """A few cases for the bench in the output folder. They are the same every time."""

    @abstractmethod
    def affordable_on_devs(self, values: Any) -> int:
        """How many of these generated cases the DEVS model should run."""

    @abstractmethod
    def transactions(
        self, manifest: Manifest, values: Any, answers: Sequence[Answer] | None
    ) -> "list[Transaction]":
        """Each case's beats, with those that say its answer: blanks, if there are no `answers`."""

    @abstractmethod
    def unpack(
        self, manifest: Manifest, values: Any, beats: "Iterable[Sequence[Beat]]"
    ) -> Sequence[Answer]:
        """The answers in the beats that a design gave to each case."""

    @abstractmethod
    def spell_input(self, value: Any) -> str: ...

    @abstractmethod
    def spell_answer(self, answer: Answer) -> str: ...

    @abstractmethod
    def spell_beat(self, manifest: Manifest, beat: "Beat") -> str:
        """What one output beat says."""


class ImportedCodec(StreamCodec[Answer]):
    """A model that can come from another library. Only these take `--against`."""

    @abstractmethod
    def against_source(self, inputs: Cases, request: VerifyRequest) -> Verdict:
        """Whether the source library gives the answers that the model and the Verilog gave."""
