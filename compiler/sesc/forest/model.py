"""A forest as a model."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import SescError, counted
from sesc.forest.groups import refuse_groups
from sesc.forest.inputs import typed_rows
from sesc.forest.ir import Forest, Label
from sesc.forest.links import estimates, probabilities
from sesc.forest.precision import as_stated
from sesc.forest.predict import Integers, Predictor
from sesc.forest.text.writer import forest_text
from sesc.forest.types import Floats
from sesc.hardware.design import Design, HardwareOptions
from sesc.ir.network import Network, Stage
from sesc.network.base_model import Model
from sesc.tables.options import AS_FOUND, TableOptions

if TYPE_CHECKING:
    from sesc.forest.runs import ForestCodec
    from sesc.tables.files import TableSource


class ForestModel(Model):
    """A classifier or a regressor made of trees."""

    def __init__(self, forest: Forest, text: str | None = None) -> None:
        self.forest = forest
        self._text = text

    @property
    def name(self) -> str:
        return self.forest.name

    @property
    def text(self) -> str:
        return self._text or forest_text(self.forest)

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.forest.features]

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.forest.classes

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.forest)

    def summary(self) -> str:
        forest = self.forest
        nodes = sum(len(tree.nodes) for tree in forest.trees)
        answer = counted(len(forest.classes), "class", "classes") if forest.classes else "a number"
        return (
            f"{self.name}: a forest of {counted(len(forest.trees), 'tree')} "
            f"and {counted(nodes, 'node')}, "
            f"from {counted(len(forest.features), 'input')} to {answer}"
        )

    def predict(self, X: "TableSource") -> npt.NDArray[Any]:
        """Each row's label, or a regressor's number. A data frame's columns match by name."""
        return self.answers(self.rows(X))

    def predict_proba(self, X: "TableSource") -> Floats:
        """Each row's probability for each class."""
        return probabilities(self.forest, self.scores(X))

    def scores(self, X: "TableSource") -> Integers:
        """Each row's whole-number total for each class, as the hardware adds them up."""
        return self.predictor.totals(self.rows(X))

    def answers(self, rows: Floats) -> npt.NDArray[Any]:
        """`predict` for rows that are already of the inputs' types."""
        return self.meanings(self.predictor.answers(rows))

    def meanings(self, answers: Integers) -> npt.NDArray[Any]:
        """The label of each class index, or the number for each of a regressor's totals."""
        classes = self.forest.classes
        if not classes:
            return estimates(self.forest, answers)
        mixed = len(set(map(type, classes))) > 1
        return np.asarray(np.array(classes, object if mixed else None)[answers])

    def rows(self, data: "TableSource", options: TableOptions = AS_FOUND) -> Floats:
        """A file's, a frame's or an array's rows, coded and checked as the inputs' types say."""
        return self.samples(data, options)[0]

    def samples(
        self, data: "TableSource", options: TableOptions = AS_FOUND, *, answered: bool = True
    ) -> tuple[Floats, Callable[[int], str]]:
        """`rows`, and what to call each. An empty row is in doubt only if each is `answered`."""
        from sesc.tables.samples import read_samples
        from sesc.tables.table import IN_MEMORY

        features = self.forest.features
        # XGBoost's DMatrix holds a sparse matrix, but of codes where it was given categories.
        if hasattr(data, "get_data") and not any(feature.categories for feature in features):
            data = data.get_data()
        sparse = hasattr(data, "tocoo")
        samples = read_samples(
            self._dense(data) if sparse else data,
            self.feature_names,
            options,
            categories={i: f.categories.values for i, f in enumerate(features) if f.categories},
            answered=answered,
            takes_missing=all(feature.takes_missing for feature in features),
        )
        values = samples.values
        if self.forest.blocks:
            columns = (samples.table.columns[at] for at in samples.columns)
            kinds = [getattr(column, "dtype", None) for column in columns]
            values = as_stated(self.forest, values, kinds, sparse)
        if samples.table.file == IN_MEMORY:
            return typed_rows(features, values, None, samples.cell), "row {}".format
        rows = typed_rows(features, values, samples.place, samples.cell)
        return rows, lambda row: f"row {row + 1} ({samples.place(row, 0)})"

    def network(self, stage: Stage = "pruned") -> Network:
        from sesc.forest.network import forest_network

        return forest_network(self.forest, stage)

    def design(self, options: HardwareOptions) -> Design:
        if options.style == "modular":
            from sesc.network import hardware as modular

            return modular.design(self.system(), options)
        if options.style == "memory":
            from sesc.forest.hardware.memory.design import memory_design

            refuse_groups(self.forest, "the memory style", "use --style fused")
            return memory_design(self.forest, options)
        from sesc.forest.hardware.fused.design import fused_forest

        return fused_forest(self.forest, options)

    def codec(self) -> "ForestCodec":
        from sesc.forest.runs import ForestCodec

        return ForestCodec(self)

    def _dense(self, sparse: Any) -> Any:
        if self.forest.absent == "errors":
            raise SescError(
                f"{self.name} takes no sparse rows",
                hint="its parts differ on what an absent cell means; give a dense array",
                code="sparse-rows-refused",
            )
        dense = sparse.toarray().astype(np.float32 if sparse.dtype == np.float32 else np.float64)
        if self.forest.absent == "missing":
            absent = np.ones(dense.shape, bool)
            cells = sparse.tocoo()
            absent[cells.row, cells.col] = False
            dense[absent] = np.nan
        return dense
