"""Verilog, through Yosys, as logic with one clock.

Nothing is optimised on the way, and nothing is assumed: an x or z, an undriven net and a read
outside an array are free in every cycle, and a register or a RAM starts with any value.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sesc.diagnostics import SescError
from sesc.verify.proving import words
from sesc.verify.proving.cells import Block, Cell, Cells
from sesc.verify.proving.engines import run_engine
from sesc.verify.proving.logic import FALSE, TRUE, VARIABLE, Logic, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.sources import doubts
from sesc_sim.hdl.cache import scratch, verilog_names
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.stream import Hardware

# Yosys joins the two sides of an assignment into one net. Buffers keep them apart for the check.
_SCRIPT = (
    "hierarchy -simcheck -top {top}; proc -noopt -norom; design -save whole; "
    "insbuf; tee -q -o check.txt check; design -load whole; "
    "flatten -noscopeinfo; memory_collect; write_json netlist.json"
)
_GUARD_DEPTH = 8
_BY_FLOW = "flows"

Bits = list[int | str]
"""Nets by Yosys's numbers, and the constants "0", "1", "x" and "z"."""


class Column(NamedTuple):
    """One bit of a RAM: its register in each slot, and what is written to it."""

    slots: Word
    source: int


@dataclass(frozen=True)
class Netlist:
    """A top module. `reset` is true while it is being reset, whatever the port's polarity.

    `wires`, `blocks` and the `columns` of its RAMs are only hints.
    `doubts` are reasons why other tools might read the text differently.

    `flow` is any one value of s_axis_tid, and never changes. Of a RAM with a slot for each flow,
    only that slot is kept, and the others may read as anything.
    """

    logic: Logic
    inputs: Mapping[str, Word]
    outputs: Mapping[str, Word]
    reset: int
    wires: Mapping[str, Word]
    blocks: list[Block]
    columns: list[Column]
    doubts: list[str]
    flow: Word

    @property
    def depth(self) -> int:
        """The slots of its deepest RAM."""
        return max((len(column.slots) for column in self.columns), default=0)


def read_design(design: Hardware, deadline: Deadline) -> Netlist:
    manifest = design.manifest
    with scratch(design.files) as folder:
        script = _SCRIPT.format(top=manifest.top)
        arguments = ["-q", "-f", "verilog -noblackbox", "-p", script, *verilog_names(design.files)]
        run_engine("yosys", arguments, folder, deadline)
        module = json.loads((folder / "netlist.json").read_bytes())["modules"][manifest.top]
        complaints = (folder / "check.txt").read_text(errors="replace")
    _check_ports(module["ports"], manifest)
    if conflict := re.search(r"Warning: (.*conflicting.*?):?$", complaints, re.MULTILINE):
        raise Undecided(f"Yosys finds {conflict[1]}")
    netlist = _Reader(module, deadline).netlist(manifest.reset, [*doubts(design.files)])
    netlist.logic.start_after(netlist.reset)
    return netlist


def _check_ports(ports: Mapping[str, Any], manifest: Manifest) -> None:
    found = {name: (port["direction"], len(port["bits"])) for name, port in ports.items()}
    stated = {port.name: (port.direction, port.width) for port in manifest.ports}
    stated |= dict.fromkeys(("clk", manifest.reset), ("input", 1))
    for name in {**found, **stated}:
        if found.get(name) != stated.get(name):
            raise mismatch(manifest, f"the port {name} of {manifest.top} is not as it says")


def mismatch(manifest: Manifest, cause: str) -> SescError:
    """The error for a manifest that fits neither its Verilog nor the model."""
    return SescError(f"{manifest.origin} does not fit: {cause}", code="manifest-does-not-fit")


class _Reader:
    def __init__(self, module: Mapping[str, Any], deadline: Deadline) -> None:
        self.module = module
        self.deadline = deadline
        self.logic = Logic()
        self.cells = Cells(self.logic)
        self.literals: dict[int | str, int] = {"0": FALSE, "1": TRUE}
        self.drivers: dict[int | str, dict[str, Any]] = {}
        self.slots: dict[str, list[Word]] = {}
        self.columns: list[Column] = []
        self.clock = module["ports"]["clk"]["bits"][0]
        tid = module["ports"].get("s_axis_tid", {"bits": []})
        self.flow = [self.logic.register(None) for _ in tid["bits"]]

    def netlist(self, reset_name: str, found_doubts: list[str]) -> Netlist:
        ports, cells = self.module["ports"], list(self.module["cells"].values())
        inputs = {
            name: self._drive(port["bits"], self.logic.variables(len(port["bits"])), name)
            for name, port in ports.items()
            if port["direction"] == "input"
        }
        for cell in cells:
            self._declare(cell)
        for cell in cells:
            if cell["type"] == "$dff":
                pins = cell["connections"]
                self.logic.update(self._word(pins["Q"]), self._word(pins["D"]))
            elif cell["type"] == "$mem_v2":
                self._write(cell)
        outputs = {name: self._word(p["bits"]) for name, p in ports.items() if name not in inputs}
        wires = {
            name: self._word(wire["bits"])
            for name, wire in self.module["netnames"].items()
            if not wire["hide_name"] and "$" not in name
        }
        for name, slots in self.slots.items():
            wires[name.lstrip("\\") + "_q"] = [bit for slot in slots for bit in slot]
        reset = inputs[reset_name][0] ^ (reset_name == "rst_n")
        hints = wires, self.cells.blocks, self.columns
        return Netlist(self.logic, inputs, outputs, reset, *hints, found_doubts, self.flow)

    def _drive(self, bits: Bits, literals: Word, source: str) -> Word:
        self._claim(bits, source)
        self.literals.update(zip(bits, literals, strict=True))
        return literals

    def _claim(self, bits: Bits, source: str) -> None:
        taken = (isinstance(b, str) or b in self.literals or b in self.drivers for b in bits)
        if len(set(bits)) < len(bits) or any(taken):
            raise Undecided(f"{source}: a net has more than one driver")

    def _declare(self, cell: dict[str, Any]) -> None:
        """Give state its variables, and note what drives each other net."""
        kind, pins, parameters = cell["type"], cell["connections"], cell["parameters"]
        place = _place(cell)
        if kind == "$dff":
            self._check_clock(pins["CLK"], parameters["CLK_POLARITY"][-1], place)
            self._drive(pins["Q"], [self.logic.register(None) for _ in pins["Q"]], place)
        elif kind == "$mem_v2":
            self._declare_array(cell)
        elif "Y" in pins and kind.startswith("$"):
            self._claim(pins["Y"], place)
            self.drivers.update(dict.fromkeys(pins["Y"], cell))
        else:
            what = {"$dlatch": "a latch", "$adff": "an asynchronous reset"}.get(kind, kind)
            raise Undecided(f"{place}: proofs do not cover {what}")

    def _check_clock(self, clocks: Bits, rising: str, place: str) -> None:
        if any(clock != self.clock for clock in clocks) or "0" in rising:
            raise Undecided(f"{place}: proofs cover only the rising edge of clk")

    def _declare_array(self, cell: dict[str, Any]) -> None:
        pins, parameters, place = cell["connections"], cell["parameters"], _place(cell)
        size, width = _number(cell, "SIZE"), _number(cell, "WIDTH")
        unusual = "RD_CLK_ENABLE", "RD_WIDE_CONTINUATION", "WR_WIDE_CONTINUATION", "OFFSET"
        if any("1" in parameters[name] for name in unusual) or _number(cell, "WR_PORTS") > 1:
            raise Undecided(f"{place}: proofs cover arrays that start at 0 and have one writer")
        if pins["WR_CLK"]:
            clocked = parameters["WR_CLK_ENABLE"] + parameters["WR_CLK_POLARITY"]
            self._check_clock(pins["WR_CLK"], clocked, place)
            size = 1 if self._is_by_flow(cell) else size
            slots = [[self.logic.register(None) for _ in range(width)] for _ in range(size)]
        else:
            contents = self._word([*parameters["INIT"][::-1]])
            slots = [contents[at * width :][:width] for at in range(size)]
        self.slots[parameters["MEMID"]] = slots
        for address, data in zip(*(_ports(cell, "RD", n) for n in ("ADDR", "DATA")), strict=True):
            self._claim(data, place)
            wires = {"A": address, "Y": data}
            if "no_rw_check" in cell["attributes"]:
                wires |= {name: pins[name] for name in ("WR_ADDR", "WR_EN")}
            reading = {**cell, "type": "read", "connections": wires}
            self.drivers.update(dict.fromkeys(data, reading))

    def _is_by_flow(self, cell: dict[str, Any]) -> bool:
        fits = self.flow and _number(cell, "SIZE") == 1 << len(self.flow)
        return bool(
            fits
            and _number(cell, "WR_PORTS")
            and _BY_FLOW in cell["parameters"]["MEMID"].rpartition(".")[2]
        )

    def _slot(self, cell: dict[str, Any], address: Word) -> Word:
        """An address among the slots that are kept."""
        return (
            [words.equal(self.logic, address, self.flow) ^ 1] if self._is_by_flow(cell) else address
        )

    def _write(self, cell: dict[str, Any]) -> None:
        logic, pins = self.logic, cell["connections"]
        if not pins["WR_CLK"]:
            return
        address, data, enables = (self._word(pins[f"WR_{n}"]) for n in ("ADDR", "DATA", "EN"))
        slots = self.slots[cell["parameters"]["MEMID"]]
        for column, (bit, enable) in enumerate(zip(data, enables, strict=True)):
            value, *at = (_given(logic, enable, each) for each in (bit, *address))
            at = self._slot(cell, at)
            self.columns.append(Column([slot[column] for slot in slots], value))
            for number, slot in enumerate(slots):
                chosen = logic.and_(enable, words.is_value(logic, at, number))
                logic.update([slot[column]], [value], chosen)

    def _word(self, bits: Bits) -> Word:
        for bit in bits:
            if bit not in self.literals and bit in self.drivers:
                self._build(self.drivers[bit])
        return [*map(self._literal, bits)]

    def _literal(self, bit: int | str) -> int:
        if bit in self.literals:
            return self.literals[bit]
        if isinstance(bit, str):
            return self.logic.variable()
        return self.literals.setdefault(bit, self.logic.variable())

    def _build(self, root: dict[str, Any]) -> None:
        """A cell, after all that it reads."""
        path, entered = [(root, self._unbuilt(root))], {id(root)}
        while path:
            cell, sources = path[-1]
            source = next(sources, None)
            if source is None:
                self._evaluate(path.pop()[0])
            elif id(source) in entered:
                raise Undecided(f"{_place(cell)}: logic feeds itself with no register between")
            else:
                entered.add(id(source))
                path.append((source, self._unbuilt(source)))
        self.deadline.check()

    def _unbuilt(self, cell: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for port, bits in cell["connections"].items():
            for bit in bits if port != "Y" else ():
                if bit not in self.literals and bit in self.drivers:
                    yield self.drivers[bit]

    def _evaluate(self, cell: dict[str, Any]) -> None:
        pins, logic = cell["connections"], self.logic
        inputs = {port: [*map(self._literal, bits)] for port, bits in pins.items() if port != "Y"}
        if cell["type"] == "read":
            columns = zip(*self.slots[cell["parameters"]["MEMID"]], strict=True)
            at = self._slot(cell, inputs["A"])
            result = [words.select(logic, at, each, logic.variable()) for each in columns]
            if writing := logic.any(inputs.get("WR_EN", [])):
                meets = logic.and_(writing, words.equal(logic, inputs["A"], inputs["WR_ADDR"]))
                result = words.choose(logic, meets, logic.variables(len(result)), result)
        else:
            a, b = (bool(_number(cell, f"{port}_SIGNED")) for port in "AB")
            result = self.cells.build(Cell(cell["type"][1:], inputs, a, b, len(pins["Y"])))
        self.literals.update(zip(pins["Y"], result, strict=True))


def _given(logic: Logic, condition: int, literal: int) -> int:
    """A literal without the multiplexers that make it undefined while `condition` is false."""
    known = {condition}
    for _ in range(_GUARD_DEPTH):
        gates = [each >> 1 for each in known if not each & 1 and logic.left[each >> 1] != VARIABLE]
        known.update(side[gate] for gate in gates for side in (logic.left, logic.right))
    while logic.left[node := literal >> 1] != VARIABLE:
        sides = logic.left[node], logic.right[node]
        if any(side ^ 1 in known for side in sides):
            return literal & 1
        settled = [_surely(logic, side, known) for side in sides]
        if not any(settled):
            break
        literal = sides[settled[0]] ^ literal & 1
    return literal


def _surely(logic: Logic, literal: int, known: set[int]) -> bool:
    if literal in known:
        return True
    node = literal >> 1
    return bool(literal & 1) and not known.isdisjoint((logic.left[node] ^ 1, logic.right[node] ^ 1))


def _number(cell: Mapping[str, Any], parameter: str) -> int:
    return int(cell["parameters"].get(parameter, "0"), 2)


def _ports(cell: Mapping[str, Any], side: str, name: str) -> list[Bits]:
    bits, count = cell["connections"][f"{side}_{name}"], _number(cell, f"{side}_PORTS")
    size = len(bits) // (count or 1)
    return [bits[number * size :][:size] for number in range(count)]


def _place(cell: Mapping[str, Any]) -> str:
    """The file and line of a cell."""
    return re.sub(r"\.\d+-[\d.]+$", "", cell["attributes"].get("src", "the design").split("|")[-1])
