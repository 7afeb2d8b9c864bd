"""Makes names and comments legal in Verilog, whatever users called things."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from sesc.rtl.netlist import Bits, Delay, Module, Net, Op, Read

_LONGEST = 100
_LONGEST_STEM = 60
_ROLES = {
    **dict.fromkeys((Op.ADD, Op.CARRY_ADD), "sum"),
    **dict.fromkeys((Op.AT_MOST, Op.BELOW), "within"),
    **dict.fromkeys((Op.BITS, Op.SELECT), "field"),
    Op.CONSTANT: "constant",
    Op.NOT: "not",
    Op.AND: "all",
    Op.OR: "any",
    Op.XOR: "xor",
    Op.SUBTRACT: "difference",
    Op.MULTIPLY: "product",
    Op.DIVIDE: "quotient",
    Op.REMAINDER: "remainder",
    Op.EQUAL: "equal",
    Op.MUX: "choice",
    Op.CONCAT: "bits",
    Op.TABLE: "entry",
}

# Many tools read .v files as SystemVerilog, and Verilator turns ports into C++ members.
_RESERVED = frozenset(
    re.findall(
        r"\w+",
        """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic
before begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle
checker class clocking cmos config const constraint context continue cover covergroup coverpoint
cross deassign default defparam design disable dist do edge else end endcase endchecker endclass
endclocking endconfig endfunction endgenerate endgroup endinterface endmodule endpackage
endprimitive endprogram endproperty endsequence endspecify endtable endtask enum event eventually
expect export extends extern final first_match for force foreach forever fork forkjoin function
generate genvar global highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies
import incdir include initial inout input inside instance int integer interconnect interface
intersect join join_any join_none large let liblist library local localparam logic longint
macromodule mailbox matches medium modport module nand negedge nettype new nexttime nmos nor
noshowcancelled not notif0 notif1 null or output package packed parameter pmos posedge primitive
priority process program property protected pull0 pull1 pulldown pullup pulsestyle_ondetect
pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref reg reject_on
release repeat restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime
s_until s_until_with scalared semaphore sequence shortint shortreal showcancelled signed small soft
solve specify specparam static std string strong strong0 strong1 struct super supply0 supply1
sync_accept_on sync_reject_on table tagged task this throughout time timeprecision timeunit tran
tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned until
until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while
wildcard wire with within wone wor wreal xnor xor
asm auto bool catch char delete double explicit false float friend goto inline long mutable
namespace operator private public register short sizeof switch template throw true try typeid
typename using volatile
""",
    )
)
_LEGAL = re.compile(r"[A-Za-z][A-Za-z0-9]*+(?:_[A-Za-z0-9]++)*+")
_PRAGMA = re.compile(
    r"\s*(verilator|synthesis|synopsys|pragma|cadence|ambit|altera)", re.IGNORECASE
)


def legal(name: str) -> str:
    """An identifier that looks as much like `name` as it can."""
    if len(name) > _LONGEST or not _LEGAL.fullmatch(name):
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        name = "_".join(re.findall("[A-Za-z0-9]+", plain[:_LONGEST]))
        name = name if name[:1].isalpha() else f"n{name}"
    return f"{name}_0" if name in _RESERVED else name


@lru_cache(1024)
def comment(text: str) -> str:
    """One line of ASCII that no tool takes for a directive."""
    line = text if text.isascii() and text.isprintable() else ascii(text)[1:-1]
    line = line.replace("*/", "* /").replace("/*", "/ *").replace("translate_o", "translate o")
    return f"// '{line}'" if _PRAGMA.match(line) or line.endswith("\\") else f"// {line}".rstrip()


def wished_names(module: Module) -> Callable[[Net], str]:
    """What to call a net with no name: after its source, or its role in the first net it serves."""

    @cache
    def served() -> dict[Net, str]:
        stems = {port.net: name for name, port in module.outputs.items()}
        for each in module.instances:
            for name, port in (*each.inputs.items(), *each.parameters.items()):
                if not port.net.name:
                    stems[port.net] = f"{each.name}_{name}"
        for net in module.nets:
            for driver in net.drivers():
                if stem := net.memory.name if isinstance(net, Read) else net.name:
                    stems[driver] = stem.removesuffix("_q")
        for net in reversed(module.nets):
            if stem := net.name or stems.get(net):
                for read in net.drivers() if isinstance(net, Delay) else net.args:
                    if not read.name:
                        stems[read] = stem
        return stems

    def wish(net: Net) -> str:
        cycles = 0
        while isinstance(net, Delay) and not net.name:
            net, cycles = net.update.value, cycles + 1
        if net.name:
            name = net.name
        elif isinstance(net, Read):
            name = f"{net.memory.name}_word"
        elif isinstance(net, Bits) and net.args[0].name:
            name = f"{net.args[0].name}_{'bit' if net.width == 1 else 'from'}{net.offset}"
        else:
            stem = served().get(net) or net.part or "logic"
            name = f"{stem[:_LONGEST_STEM]}_{_ROLES.get(net.op, 'state')}"
        return f"{name}_q{cycles}" if cycles else name

    return wish


class Namespace:
    """Hands out legal names, each once. Linters object to two that differ only in case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = {name.lower(): 1 for name in taken}

    def claim(self, wish: str) -> str:
        name = stem = legal(wish)
        key = stem_key = stem.lower()
        while key in self._uses:
            self._uses[stem_key] += 1
            name = f"{stem}_{self._uses[stem_key]}"
            key = name.lower()
        self._uses[key] = 1
        return name
