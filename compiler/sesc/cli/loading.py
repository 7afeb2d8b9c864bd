"""The model that a command's arguments name."""

import argparse

from sesc.models.base import Model
from sesc.models.load import load


def load_model(arguments: argparse.Namespace) -> Model:
    return load(
        arguments.model,
        arguments.pes,
        select=dict(arguments.select),
        set=dict(arguments.set),
        sample=arguments.sample,
    )
