"""sesc minimise: the deterministic automaton with the fewest states."""

import argparse

from sesc.cli.automaton_options import add_rewrite_options, rewrite

EXAMPLE = "sesc minimise rules.ses -o dfa.ses"


def configure(parser: argparse.ArgumentParser) -> None:
    add_rewrite_options(parser)


def run(arguments: argparse.Namespace) -> int:
    return rewrite(arguments, lambda model: model.minimised())
