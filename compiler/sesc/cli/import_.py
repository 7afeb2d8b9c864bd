"""sesc import: another library's model as .ses text."""

import argparse
import csv
from pathlib import Path

from sesc.cli.forest_options import add_forest_options, forest_options
from sesc.diagnostics import UsageError

EXAMPLE = """\
sesc import xgboost.json -o forest.ses
sesc import forest.joblib --trust --input-type uint8 -o forest.ses"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        type=Path,
        metavar="MODEL",
        help="a .skops, XGBoost, LightGBM, CatBoost, ONNX, pickle, joblib or JFLAP file",
    )
    add_forest_options(parser)
    parser.add_argument(
        "--trust", action="store_true", help="load a pickle, which runs whatever code it holds"
    )
    parser.add_argument(
        "--feature-names", type=_names, metavar="A,B,...", help="replace the features' names"
    )
    parser.add_argument("--classes", type=_names, metavar="A,B,...", help="replace the labels")
    parser.add_argument(
        "--categories",
        action="append",
        type=_categories,
        metavar="FEATURE=A,B,...",
        help="a feature's values in the order of their codes, where the model has lost them",
    )
    parser.add_argument(
        "--missing", type=float, metavar="X", help="the value that XGBoost was told is missing"
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="choose the second of two classes when its probability is at least P",
    )
    parser.add_argument(
        "--scale-in-float32",
        action="store_true",
        help="give a pipeline float32 inputs, and scale them as it does float32 arrays",
    )


def run(arguments: argparse.Namespace) -> int:
    from sesc.api.importing import import_model
    from sesc.tables.labels import typed_labels

    options = forest_options(arguments)
    for option in ("trust", "feature_names", "scale_in_float32"):
        if getattr(arguments, option):
            options[option] = getattr(arguments, option)
    for option in ("missing", "threshold"):
        if getattr(arguments, option) is not None:
            options[option] = getattr(arguments, option)
    if arguments.categories:
        options["categories"] = {name: typed_labels(each) for name, each in arguments.categories}
        if len(options["categories"]) < len(arguments.categories):
            raise UsageError("--categories names a feature twice", code="options-conflict")
    if arguments.classes:
        options["classes"] = typed_labels(arguments.classes)
    model = import_model(arguments.model, **options)
    model.save(arguments.output)
    print(f"{arguments.output}: {model.summary()}")
    for note in getattr(model, "notes", ()):
        print(f"  {note}")
    return 0


def _categories(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    if not values:
        raise argparse.ArgumentTypeError(f"{text!r} is not like FEATURE=A,B")
    return name, _names(values)


def _names(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True))
