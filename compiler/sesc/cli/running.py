"""Runs a command with its inputs protected, and turns errors into messages and exit statuses."""

import argparse
import os
import sys
import warnings
from collections.abc import Container
from pathlib import Path

from sesc.diagnostics import Diagnostic, Place, SescError, SescWarning, UsageError
from sesc_sim import files
from sesc_sim.errors import SimulationError


def run_command(arguments: argparse.Namespace, output_options: Container[str]) -> int:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", SescWarning)
            warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
            return _run(arguments, output_options)
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    except SescError as error:
        for diagnostic in error.diagnostics:
            _say(_placed(diagnostic, arguments))
    except files.OutputError as error:
        _say(Diagnostic(error.cause, Place(str(error.path)), error.hint, error.code))
    except SimulationError as error:
        cause, place = getattr(error, "cause", error), getattr(error, "place", None)
        _say(Diagnostic(str(cause), place, None, code=error.code))
    except BrokenPipeError:
        # The reader has all that it wants; keep Python's last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = Place(str(error.filename)) if error.filename else None
        _say(Diagnostic(error.strerror or str(error), place, None, code="file-access"))
    except MemoryError:
        hint = "use a smaller model or input, or a machine with more memory"
        _say(
            Diagnostic("there is not enough memory for this job", None, hint, code="out-of-memory")
        )
    except KeyboardInterrupt:
        print("sesc: interrupted", file=sys.stderr)
        return 130
    return 1


def _run(arguments: argparse.Namespace, output_options: Container[str]) -> int:
    inputs, outputs = list[Path](), list[Path]()
    for option, given in vars(arguments).items():
        values = given if isinstance(given, list) else [given]
        paths = outputs if option in output_options else inputs
        paths += [value for value in values if isinstance(value, Path)]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UsageError("two outputs have the same name", code="options-conflict")
    with files.command(inputs, getattr(arguments, "force", False)):
        for path in outputs:
            files.check_output(path)
        return int(arguments.run(arguments))


def _placed(diagnostic: Diagnostic, arguments: argparse.Namespace) -> Diagnostic:
    """A fault of a model as a whole stands at the start of its file."""
    one_model = "model" in arguments and "other" not in arguments
    if diagnostic.where or not one_model or diagnostic.code == "missing-package":
        return diagnostic
    return diagnostic._replace(where=Place(str(arguments.model)))


def _say(diagnostic: Diagnostic) -> None:
    print(diagnostic.render(), file=sys.stderr)
