"""sesc check: read a model, and say what it holds or what is wrong with it."""

import argparse

from sesc.cli.loading import load_model
from sesc.cli.model_options import add_model_options

EXAMPLE = """\
sesc check forest.ses
sesc check Works.ses --pes Works.pes"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    print(f"{arguments.model}: {load_model(arguments).summary()}")
    return 0
