"""Picks the command, and reads its arguments."""

import argparse
import gc
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from sesc_sim import __version__

# A command is a module here with EXAMPLE, configure(parser) and run(arguments) -> exit status.
# Only the chosen one is imported.
COMMANDS = {
    "train": ("train", "train a forest on a table and write it as .ses text"),
    "import": ("import_", "write another library's tree ensemble as .ses text"),
    "shrink": ("shrink", "find the cheapest scores that keep a forest's labels"),
    "regex": ("regex", "write patterns as an acceptor in .ses text"),
    "determinise": ("determinise", "write an acceptor with one transition a state and symbol"),
    "minimise": ("minimise", "write the smallest acceptor or behaviour that acts the same"),
    "compare": ("compare", "check that two models behave the same"),
    "prunings": ("prunings", "count, list or sample a model's open choices"),
    "check": ("check", "check a model and say what it holds"),
    "compile": ("compile", "compile a model to Verilog, Python, .ses, JSON or SVG"),
    "image": ("image", "write a forest as an image to load into a reloadable design"),
    "run": ("run", "run a model on DEVS or on Verilator"),
    "verify": ("verify", "check a model's Verilog against its DEVS model"),
    "prove": ("prove", "prove that a model's Verilog equals it on every input"),
    "report": ("report", "measure a design's area and clock rate"),
    "explore": ("explore", "search a simulation for rare, extreme behaviour"),
    "lsp": ("lsp", "serve errors, completion and definitions to an editor"),
    "tools": ("tools", "show the HDL tools, and install those that are missing"),
}
# The options that name what a command writes. Every other path that it is given is an input.
_OUTPUT_OPTIONS = {"output", "trace", "waveform", "plot", "roc"}
_FORCE = "let an output replace an input, an edited file or a read-only file"
_EXAMPLE = """\
sesc train data.csv --label label -o forest.ses
sesc compile forest.ses --target verilog
sesc verify forest.ses --input data.csv"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The cause alone. A command's usage has a dozen lines, which would bury it."""
        if unknown := re.match(r"argument COMMAND: invalid choice: '?([^' ]*)", message):
            from sesc.diagnostics import did_you_mean

            hint = did_you_mean(unknown[1], COMMANDS)
            message = f"there is no command '{unknown[1]}'" + (f"; {hint}" if hint else "")
        self.exit(2, f"{self.prog}: error: {message}\n  see {self.prog} --help\n")


def program() -> int:
    """The `sesc` command, in a process that ends with it."""
    status = main()
    # Python's last collections would otherwise search every module and model for garbage.
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # Models are millions of small objects with no cycles, which frequent collections only rescan.
    gc.set_threshold(100_000, 20, 100)
    arguments = _parser(words[0] if words else None).parse_args(words)
    # Imported only now, so that --help need not wait for it.
    from sesc.cli.running import run_command

    return run_command(arguments, _OUTPUT_OPTIONS)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="sesc",
        description="Compile forests, automata and DEVS networks to Python and Verilog.",
    )
    parser.add_argument("--version", action="version", version=f"sesc {__version__}")
    _add_example(parser, _EXAMPLE)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            _configure(command, module_name)
    return parser


def command_parser(name: str) -> argparse.ArgumentParser:
    """One command's arguments, from which its reference is written."""
    command = argparse.ArgumentParser(prog=f"sesc {name}")
    _configure(command, COMMANDS[name][0])
    return command


def _configure(command: argparse.ArgumentParser, module_name: str) -> None:
    module = import_module(f"sesc.cli.{module_name}")
    module.configure(command)
    if _OUTPUT_OPTIONS & {action.dest for action in command._actions}:
        command.add_argument("--force", action="store_true", help=_FORCE)
    command.set_defaults(run=module.run)
    _add_example(command, module.EXAMPLE)


def _add_example(parser: argparse.ArgumentParser, example: str) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "example:\n" + "\n".join(f"  {line}" for line in example.splitlines())
