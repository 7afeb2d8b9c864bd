"""What every kind of model can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args

from sesc.diagnostics import SescError, UsageError, listed
from sesc.hardware.design import Design, HardwareKeywords, HardwareOptions
from sesc.ir.network import Network, Stage
from sesc.provenance import Origin, with_headers
from sesc.tables.options import AS_FOUND, TableOptions
from sesc.verify.requests import (
    Engine,
    RunRequest,
    Simulator,
    StringForm,
    VerifyRequest,
    unused_waveform,
)
from sesc.verify.results import Run, Verdict
from sesc_sim.files import write_atomically

if TYPE_CHECKING:
    from sesc.hardware.cost.measure import Effort
    from sesc.hardware.cost.results import Report
    from sesc.ir.system import System
    from sesc.verify.codec import Codec
    from sesc.verify.proving.outcome import Deadline, Proof
    from sesc_sim import devs
    from sesc_sim.hdl.stream import Hardware, Transaction

Target = Literal["verilog", "devs", "ses", "json", "svg"]
TARGETS = get_args(Target)
Time = Fraction | float | str


class Model(ABC):
    """A forest, an automaton or a general network."""

    origin: Origin | None = None

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def text(self) -> str:
        """The model as .ses sentences."""

    @abstractmethod
    def summary(self) -> str:
        """One line on what the model holds."""

    @abstractmethod
    def network(self, stage: Stage = "pruned") -> Network:
        """The hierarchy of components and couplings, at one of the MetaSES's stages."""

    @abstractmethod
    def design(self, options: HardwareOptions) -> Design:
        """The model as hardware."""

    @abstractmethod
    def codec(self) -> "Codec[Any, Any]":
        """How `run` and `verify` encode this model's inputs and decode its answers."""

    def system(self) -> "System":
        """The network with each leaf's behaviour."""
        from sesc.passes.behaviours.bind import bind

        return bind(self.network(), folders=[])

    def devs(self) -> "devs.Model":
        """The generated DEVS model, loaded and ready to `start`."""
        from sesc.network.python import load

        return load(self.system())

    def verilog(self, **options: Unpack[HardwareKeywords]) -> Design:
        """The model as hardware."""
        design = self.design(HardwareOptions(**options))
        return replace(design, files=dict(design.files))

    def run(
        self,
        input: object = None,
        *,
        on: Engine = "devs",
        until: Time | None = None,
        seed: int = 0,
        threshold: float | None = None,
        table: TableOptions = AS_FOUND,
        strings: StringForm | None = None,
        trace: bool | str | PathLike[str] = False,
        watch: bool | Iterable[str] = False,
        ignored: bool = False,
        probabilities: bool = False,
        **options: Unpack[HardwareKeywords],
    ) -> Run:
        """The answers to a file of inputs, or to rows, strings or (time, port, value) messages.

        `trace` names a file for each message that a leaf sends, or is True to have them as values.
        """
        from sesc.verify.running import whole

        scores = options.pop("scores", False)
        request = RunRequest(
            input=input,
            on=on,
            until=_exact(until),
            seed=seed,
            threshold=threshold,
            table=table,
            strings=strings,
            trace=None if isinstance(trace, bool) else Path(trace),
            keep_sent=trace is True,
            watch=watch if isinstance(watch, bool) else tuple(watch),
            show_ignored=ignored,
            scores=scores,
            probabilities=probabilities,
            hardware=HardwareOptions(**options),
        )
        return whole(self.run_in_parts(request))

    def run_in_parts(self, request: RunRequest) -> Iterator[Run]:
        """A run whose answers can be used as they come."""
        from sesc.network.checking.engines import ENGINES
        from sesc.verify.running import run

        return run(self.codec(), ENGINES, request)

    def verify(
        self,
        input: object = None,
        *,
        folder: str | PathLike[str] | None = None,
        simulator: Simulator = "verilator",
        until: Time | None = None,
        seed: int = 0,
        threshold: float | None = None,
        table: TableOptions = AS_FOUND,
        strings: StringForm | None = None,
        against: str | PathLike[str] | None = None,
        trust: bool = False,
        waveform: str | PathLike[str] | None = None,
        **options: Unpack[HardwareKeywords],
    ) -> Verdict:
        """Check the Verilog by simulation, on inputs as `run` takes them or on generated ones.

        `against` is the file that a forest was imported from; a pickle needs `trust`.
        """
        request = VerifyRequest(
            input=input,
            folder=None if folder is None else Path(folder),
            simulator=simulator,
            until=_exact(until),
            seed=seed,
            threshold=threshold,
            table=table,
            strings=strings,
            against=None if against is None else Path(against),
            trust=trust,
            waveform=unused_waveform() if waveform is None else Path(waveform),
            hardware=HardwareOptions(**options),
        )
        return self.verify_as_asked(request)

    def verify_as_asked(self, request: VerifyRequest) -> Verdict:
        from sesc.network.checking.engines import ENGINES
        from sesc.verify.checking import verify

        return verify(self.codec(), ENGINES, request, self.prove_design)

    def prove_design(self, design: "Hardware", deadline: "Deadline") -> "Proof":
        from sesc.verify.codec import StreamCodec
        from sesc.verify.proving.reading import mismatch

        if design.manifest.style == "modular":
            from sesc.network.proving.proof import prove_network

            return prove_network(self.system(), design, deadline)
        if isinstance(codec := self.codec(), StreamCodec):
            return codec.prove(design, deadline)
        raise mismatch(design.manifest, f"the hardware of {self.name} is modular, and this is not")

    def report(
        self,
        *devices: str,
        effort: "Effort | None" = None,
        seed: int = 1,
        **options: Unpack[HardwareKeywords],
    ) -> "Report":
        """The area and clock rate of the model's hardware."""
        from sesc.hardware.cost.measure import report

        return report(self, HardwareOptions(**options), devices, effort, seed)

    def compile(
        self,
        target: Target,
        folder: str | PathLike[str] | None = None,
        *,
        stage: Stage = "pruned",
        **options: Unpack[HardwareKeywords],
    ) -> dict[str, str]:
        """A target's files by name, which are also written to `folder` if that is given."""
        hardware = HardwareOptions(**options)
        if target not in TARGETS:
            message = f"the target must be {listed(TARGETS, 'or')}, not {target!r}"
            raise UsageError(message, code="bad-option-value")
        if target != "verilog" and hardware != HardwareOptions():
            raise UsageError(
                "hardware options apply only to --target verilog", code="option-not-applicable"
            )
        if target in ("verilog", "devs") and stage != "pruned":
            message = "--stage applies only to --target ses, json and svg"
            raise UsageError(message, code="option-not-applicable")
        origin = self.origin or Origin.of_text(self.text)
        files = with_headers(self._files(target, stage, hardware), origin)
        if folder is not None:
            from sesc.hardware.export.folder import write_folder

            write_folder(Path(folder), files, job=f"{hardware.top or self.name} {target}")
        return files

    def save(self, path: str | PathLike[str]) -> None:
        write_atomically(Path(path), self.text)

    def _files(self, target: Target, stage: Stage, hardware: HardwareOptions) -> dict[str, str]:
        if target == "verilog":
            from sesc.hardware.export import output_files

            design = self.design(hardware)
            return output_files(design, self._vectors(design))
        if target == "devs":
            from sesc.network.python import generate, module_name

            return {f"{module_name(self.name)}.py": generate(self.system())}
        from sesc.network.listings.json_ import json_text
        from sesc.network.listings.ses import ses_text
        from sesc.network.pictures import svg_text

        write = {"json": json_text, "ses": ses_text, "svg": svg_text}[target]
        return {f"{self.name}.{target}": write(self.network(stage))}

    def _vectors(self, design: Design) -> "Sequence[Transaction]":
        """Inputs and their answers, for the self-checking bench of a stream design."""
        from sesc.verify.codec import StreamCodec

        if design.manifest.style == "modular" or not isinstance(codec := self.codec(), StreamCodec):
            return ()
        values = codec.bench_inputs()
        return codec.transactions(design.manifest, values, codec.meaning(values))

    def _repr_svg_(self) -> str:
        try:
            (picture,) = self.compile("svg").values()
        except SescError:
            # A family with open choices has no network yet, but it has classes.
            (picture,) = self.compile("svg", stage="classes").values()
        return picture

    def __repr__(self) -> str:
        return f"<{self.summary()}>"


def _exact(time: Time | None) -> Fraction | None:
    from sesc_sim.devs.values import Misfit, exact

    try:
        return None if time is None else exact(time)
    except Misfit as misfit:
        raise UsageError(f"until: {misfit}", code="bad-option-value") from None
