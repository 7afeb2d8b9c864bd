"""Gathers what a design costs on each device into one report."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from sesc.backends.design import Design, HardwareOptions
from sesc.diagnostics import SescError, UsageError
from sesc.report.clock import clock_rate
from sesc.report.devices import ECP5, TYPICAL, Device, Resources, device_named
from sesc.report.estimate import Estimator, Part
from sesc.report.synthesis import count_luts, synthesise
from sesc_sim.errors import SimulationError
from sesc_sim.hdl.nextpnr import nextpnr_version, package
from sesc_sim.progress import announce

LUT6 = "lut6"
Effort = Literal["estimate", "synthesis", "timing"]

# Yosys would take an hour to confirm that such designs are too large.
_HOPELESS = 2.5
_MOST_LUT6 = 200_000
_SLOW_LUTS = 2000


class Compilable(Protocol):
    def design(self, options: HardwareOptions) -> Design: ...


@dataclass
class Usage:
    """A design on one device, or on none: then in plain six-input LUTs and flip-flops."""

    device: str
    style: str
    used: Resources
    estimated: bool
    available: Resources | None = None
    fits: bool | None = None
    clock_mhz: float | None = None
    answer_ns: float | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    """`usages` are of the style asked for; `alternatives` of another, where that did not fit."""

    top: str
    style: str
    latency: int | None
    usages: list[Usage]
    alternatives: list[Usage]
    parts: list[Part]

    def as_json(self) -> dict[str, Any]:
        return {
            "top": self.top,
            "style": self.style,
            "latency": self.latency,
            "devices": [_usage_json(usage) for usage in self.usages],
            "alternatives": [_usage_json(usage) for usage in self.alternatives],
            "parts": [part._asdict() for part in self.parts],
        }


def report(
    model: Compilable,
    options: HardwareOptions | None = None,
    devices: Sequence[str] = (),
    effort: Effort | None = None,
    seed: int = 1,
) -> Report:
    """Measure a model on named devices: by default, with timing wherever nextpnr knows the part.

    With no devices, it is measured without timing on a typical part of each family.
    """
    if not 0 <= seed < 1 << 31:
        raise UsageError(f"--seed must be from 0 to {(1 << 31) - 1:,}")
    options = options or HardwareOptions()
    names = devices or [LUT6, *TYPICAL]
    targets = [None if name.lower() == LUT6 else device_named(name) for name in names]
    effort = effort or ("timing" if devices else "synthesis")
    design = model.design(options)
    estimator = Estimator(design)
    usages = _measure(design, estimator, targets, effort, seed)
    too_small = [t for t, usage in zip(targets, usages, strict=True) if usage.fits is False]
    alternatives = []
    if devices and too_small and (other := _in_other_style(model, options, design)):
        alternatives = _measure(other, Estimator(other), too_small, effort, seed)
    top, latency = design.manifest["top"], design.manifest.get("latency")
    return Report(top, _style(design), latency, usages, alternatives, estimator.parts())


def _measure(
    design: Design,
    estimator: Estimator,
    targets: Sequence[Device | None],
    effort: Effort,
    seed: int,
) -> list[Usage]:
    guesses = [_estimate(design, estimator, target) for target in targets]
    if effort == "estimate":
        return guesses

    def confirm(target: Device | None, guess: Usage) -> Usage:
        if excuse := _reason_to_skip(guess, estimator):
            return replace(guess, notes=[excuse])
        if guess.used.luts > _SLOW_LUTS or guess.used.rams:
            announce(f"synthesising the {guess.style} style for {guess.device}")
        if target is None:
            return replace(guess, used=Resources(*count_luts(design)[:2]), estimated=False)
        used = synthesise(design, target.family)
        usage = Usage(target.name, guess.style, used, False, target.has, _fits(used, target))
        if effort == "timing" and usage.fits:
            _add_timing(usage, design, target, seed)
        return usage

    with ThreadPoolExecutor(2) as pool:
        try:
            return list(pool.map(confirm, targets, guesses))
        finally:
            pool.shutdown(cancel_futures=True)


def _estimate(design: Design, estimator: Estimator, target: Device | None) -> Usage:
    if target is None:
        return Usage(LUT6, _style(design), estimator.resources(), True)
    used = estimator.resources(target.family)
    usage = Usage(target.name, _style(design), used, True, target.has, _fits(used, target))
    if target.family is ECP5 and target.placer[-1] == "8" and usage.fits:
        _set_clock(usage, design, estimator.clock_rate())
    return usage


def _reason_to_skip(guess: Usage, estimator: Estimator) -> str | None:
    if guess.available is None:
        if estimator.large_memories:
            return "not synthesised, and its block RAM is left out: name a device"
        return "not synthesised: too large for Yosys" if guess.used.luts > _MOST_LUT6 else None
    if any(need > _HOPELESS * has for need, has in zip(guess.used, guess.available, strict=True)):
        return "not synthesised: far too large for this part"
    return None


def _add_timing(usage: Usage, design: Design, device: Device, seed: int) -> None:
    family = device.family.name
    if not device.placer:
        usage.notes.append("no clock rate: nextpnr does not know this part")
        return
    if not nextpnr_version(family):
        usage.notes.append(f"no clock rate without nextpnr: pip install {package(family)}")
        return
    if usage.used.luts > _SLOW_LUTS // 4:
        announce(f"placing and routing on {device.name}")
    try:
        _set_clock(usage, design, clock_rate(design, device, seed))
    except SimulationError as error:
        if not any(sign in str(error).lower() for sign in ("unable to", "failed to", "no bels")):
            raise
        usage.fits = False
        usage.notes.append("nextpnr could not place and route it with a register on every port")


def _set_clock(usage: Usage, design: Design, megahertz: float | None) -> None:
    latency = design.manifest.get("latency")
    if megahertz is not None:
        usage.clock_mhz = round(megahertz, 1)
        if latency is not None:
            cycles = max(latency, 1) + design.manifest.get("beats", 1) - 1
            usage.answer_ns = round(1000 * cycles / megahertz, 1)


def _in_other_style(model: Compilable, options: HardwareOptions, design: Design) -> Design | None:
    """A forest's other compact style, unless the user chose one or it cannot hold this forest."""
    if options.style or design.manifest.get("kind") != "forest":
        return None
    try:
        memory = replace(options, style="memory", interface="axis", stages=None, clock=None)
        return model.design(memory)
    except SescError:
        return None


def _fits(used: Resources, device: Device) -> bool:
    return all(need <= has for need, has in zip(used, device.has, strict=True))


def _style(design: Design) -> str:
    return str(design.manifest.get("style", "fused"))


def _usage_json(usage: Usage) -> dict[str, Any]:
    facts = {"device": usage.device, **usage.used._asdict(), **vars(usage)}
    del facts["used"]
    return facts | {"available": usage.available and usage.available._asdict()}
