"""Text to a model of the right kind."""

from collections.abc import Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sesc.api.families import declared_models
from sesc.diagnostics import Place, SescError, Source, UsageError, listed, warn
from sesc.ir.network import Argument, Network, Stage
from sesc.network.base_model import Model
from sesc.provenance import Origin
from sesc.syntax.finding import files_ending

if TYPE_CHECKING:
    from sesc.passes.structure.choices import Choices
    from sesc.passes.structure.elaborate import Embedded
    from sesc.passes.structure.pipeline import Structure

_UNREADABLE = "not-utf8", "no-exclamation-mark", "not-closed", "unexpected-word"
_OTHER_FILES = {
    "csv tsv gz xlsx parquet npy": ("a table", "sesc train makes a model of it"),
    "joblib pkl pickle skops json ubj onnx cbm jff": (
        "another program's file",
        "sesc import makes a model of it",
    ),
    "pes": ("a pruning", "name its .ses file, and give this one with --pes"),
    "toml": ("a study", "sesc explore runs it"),
    "v sv": ("Verilog", "name its .ses file; verify and prove take its folder with --folder"),
}


def load(
    path: str | PathLike[str],
    pes: str | PathLike[str] | None = None,
    *,
    select: Mapping[str, Argument] | None = None,
    set: Mapping[str, Argument] | None = None,
    sample: int | None = None,
) -> Model:
    """The model in a .ses file, or the lone leaf in a .dnl file.

    Its choices are made by a .pes file, then by `select` and `set`, whose keys are like
    "Pump.size". With `sample`, those that are left are drawn with that seed.
    """
    choices = None
    if select or set or sample is not None:
        from sesc.passes.structure.choices import Choices

        choices = Choices(select or {}, set or {}, sample)
    file = Path(path)
    if file.suffix.lower() == ".dnl":
        from sesc.network.behaviour_model import BehaviourModel

        if pes or select or sample is not None:
            raise UsageError(
                "a lone behaviour has no choices; --set gives its parameters",
                code="option-not-applicable",
            )
        model: Model = BehaviourModel(file, set or {})
    else:
        model = _model_in(file, Path(pes) if pes else None, choices)
    model.origin = Origin.of_file(file) if file.is_file() else None
    return model


def loads(text: str) -> Model:
    """The model in a text. Its leaves' behaviours are looked for in the current folder."""
    return _model(Source("<text>", text.removeprefix("\ufeff")), None, None, None)


def load_structure(
    path: Path, pes: Path | None = None, choices: "Choices | None" = None
) -> "Structure":
    """The family of networks in a .ses file, with the choices that are still open."""
    from sesc.network.model import NetworkModel

    model = _model_in(path, pes, choices)
    if not isinstance(model, NetworkModel):
        raise SescError(
            f"{model.name} has no choices or variables", Place(str(path)), code="no-choices"
        )
    return model.structure


def _model_in(file: Path, pes: Path | None, choices: "Choices | None") -> Model:
    """A model's file may have any name. If it does not read, its suffix may tell why."""
    try:
        return _model(Source.read(file), file, pes, choices)
    except SescError as error:
        suffix = file.suffix.lower()[1:]
        other = next(
            (x for suffixes, x in _OTHER_FILES.items() if suffix in suffixes.split()), None
        )
        if other and error.diagnostics[0].code in _UNREADABLE:
            problem = f"this is {other[0]}, not a model in sentences"
            raise SescError(problem, Place(str(file)), other[1], code="not-sentences") from None
        raise


def _model(source: Source, path: Path | None, pes: Path | None, choices: "Choices | None") -> Model:
    declared, structural = declared_models(source)
    if len(declared) > 1 and not structural:
        raise SescError(
            f"nothing says how {listed(declared)} belong together",
            Place(source.name),
            "put each in a file of its own, or add: From the whole perspective, "
            f"Both is made of {listed(declared)}!",
            code="models-unrelated",
        )
    if declared and not structural:
        (model,) = declared.values()
        if choices:
            raise UsageError(
                f"{model.name} has no choices or variables", code="option-not-applicable"
            )
        if pes:
            Source.read(pes)
            warn(
                f"{model.name} has no choices, so this pruning has no effect",
                Place(str(pes)),
                code="selection-unused",
            )
        return model
    from sesc.network.model import NetworkModel
    from sesc.passes.structure.pipeline import read_structure

    structure = read_structure(structural, path, pes, choices, _embedded(declared, path))
    return NetworkModel(structure, source.text, path.parent if path else Path())


def _embedded(declared: Mapping[str, Model], path: Path | None) -> "Embedded":
    """Finds the forest or automaton that an entity stands for, here or in NAME.ses beside."""

    @cache
    def network_of(name: str, stage: Stage = "pruned") -> Network | None:
        model = declared.get(name)
        beside = files_ending(path.parent, ".ses", name) if path and not model else []
        if beside and path not in beside:
            models, _ = declared_models(Source.read(beside[0]))
            model = models.get(name) or (models.popitem()[1] if len(models) == 1 else None)
        return model.network(stage) if model else None

    return network_of
