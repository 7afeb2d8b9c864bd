"""sesc determinise: an automaton with at most one transition a state and symbol."""

import argparse

from sesc.cli.automaton_options import add_rewrite_options, rewrite

EXAMPLE = "sesc determinise rules.ses -o dfa.ses"


def configure(parser: argparse.ArgumentParser) -> None:
    add_rewrite_options(parser)


def run(arguments: argparse.Namespace) -> int:
    return rewrite(arguments, lambda model: model.determinised())
