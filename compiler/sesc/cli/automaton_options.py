"""What `sesc determinise` and `sesc minimise` share: one automaton in, and another out."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sesc.cli.loading import load_model
from sesc.cli.model_options import add_model_options
from sesc.diagnostics import Place, SescError, UsageError

if TYPE_CHECKING:
    from sesc.models.automaton import AutomatonModel


def add_rewrite_options(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="G.ses", help="the file to write"
    )


def rewrite(
    arguments: argparse.Namespace, change: "Callable[[AutomatonModel], AutomatonModel]"
) -> int:
    from sesc.models.automaton import AutomatonModel

    model = load_model(arguments)
    if not isinstance(model, AutomatonModel):
        raise SescError(f"{model.name} is no acceptor or generator", Place(str(arguments.model)))
    if arguments.output.exists() and arguments.output.samefile(arguments.model):
        raise UsageError(f"the output would replace {arguments.model}")
    changed = change(model)
    changed.save(arguments.output)
    print(f"{arguments.output}: {changed.summary()}")
    return 0
