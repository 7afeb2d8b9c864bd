"""A forest as a model."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt

from sesc.backends.design import Design, HardwareOptions
from sesc.diagnostics import SescError, did_you_mean
from sesc.forest.inputs import typed_rows
from sesc.forest.ir import Forest, Label
from sesc.forest.predict import Integers, Predictor
from sesc.forest.types import Floats
from sesc.forest.writer import forest_text
from sesc.ir.network import Network
from sesc.models.base import Model, RunRequest, Verdict, VerifyRequest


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

    def summary(self) -> str:
        forest = self.forest
        nodes = sum(len(tree.nodes) for tree in forest.trees)
        answer = f"{len(forest.classes)} classes" if forest.classes else "a number"
        return (
            f"{self.name}: a forest of {len(forest.trees):,} trees and {nodes:,} nodes, "
            f"from {len(forest.features):,} inputs to {answer}"
        )

    def predict(self, X: npt.ArrayLike) -> npt.NDArray[Any]:
        """Each row's label, or a regressor's number. A data frame's columns match by name."""
        return self._meanings(self._predictor.answers(self._typed(X)))

    def scores(self, X: npt.ArrayLike) -> Integers:
        """Each row's whole-number total for each class, as the hardware adds them up."""
        return self._predictor.totals(self._typed(X))

    def network(self) -> Network:
        raise SescError("x")

    def design(self, options: HardwareOptions) -> Design:
        if options.style == "memory":
            from sesc.backends.memory.design import memory_design

            return memory_design(self.forest, options)
        from sesc.backends.fused_forest import fused_forest

        return fused_forest(self.forest, options)

    def run_lines(self, request: RunRequest) -> Iterable[str]:
        raise SescError("x")

    def cross_check(self, request: VerifyRequest) -> Verdict:
        raise SescError("x")

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.forest)

    def _meanings(self, answers: Integers) -> npt.NDArray[Any]:
        classes = self.forest.classes
        if not classes:
            return np.asarray(answers / self.forest.scale)
        mixed = len(set(map(type, classes))) > 1
        return np.asarray(np.array(classes, object if mixed else None)[answers])

    def _typed(self, X: Any) -> Floats:
        names = self.feature_names
        columns = list(getattr(X, "columns", ()))
        unnamed = names == [f"x{i}" for i in range(len(names))] and not set(names) & set(columns)
        if any(isinstance(column, str) for column in columns) and not unnamed:
            for name in names:
                if name not in columns:
                    hint = did_you_mean(name, map(str, columns))
                    raise SescError(f"X has no column {name!r}", hint=hint)
            X = X[names]
        try:
            raw = np.asarray(X.toarray() if hasattr(X, "toarray") else X, np.float64)
        except (TypeError, ValueError) as error:
            raise SescError(f"X must hold only numbers: {error}") from None
        if raw.ndim != 2 or raw.shape[1] != len(names):
            raise SescError(
                f"X must have rows of {len(names)} values, but its shape is {raw.shape}"
            )
        return typed_rows(self.forest.features, raw)
