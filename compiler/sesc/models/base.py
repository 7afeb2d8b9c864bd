"""What every kind of model can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

from sesc.backends.design import Design, HardwareOptions
from sesc.ir.network import Network
from sesc_sim.files import write_atomically


@dataclass(frozen=True)
class RunRequest:
    """The options of `sesc run`."""

    input: Path | None = None
    on: Literal["devs", "verilator"] = "devs"
    until: Fraction | None = None
    seed: int = 0
    trace: Path | None = None
    hardware: HardwareOptions = HardwareOptions()


@dataclass(frozen=True)
class VerifyRequest:
    """The options of `sesc verify`. With `folder`, the Verilog there is checked as it stands."""

    input: Path | None = None
    simulator: Literal["verilator", "icarus"] = "verilator"
    until: Fraction | None = None
    seed: int = 0
    hardware: HardwareOptions = HardwareOptions()
    folder: Path | None = None
    waveform: Path = Path("mismatch.vcd")


class Verdict(NamedTuple):
    """Whether the Verilog agreed with the DEVS model, and what was compared or what differed."""

    agreed: bool
    report: str


class Model(ABC):
    """A forest, an automaton or a general network."""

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
    def network(self) -> Network:
        """The elaborated hierarchy of components and couplings."""

    @abstractmethod
    def design(self, options: HardwareOptions) -> Design:
        """The model as hardware."""

    @abstractmethod
    def run_lines(self, request: RunRequest) -> Iterable[str]:
        """What `sesc run` prints."""

    @abstractmethod
    def cross_check(self, request: VerifyRequest) -> Verdict:
        """Compare the Verilog with the DEVS model."""

    def save(self, path: str | PathLike[str]) -> None:
        write_atomically(Path(path), self.text)
