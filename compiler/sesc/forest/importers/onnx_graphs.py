"""Reads what an ONNX graph does before and after its trees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from sesc.diagnostics import SescError
from sesc.forest.importers.columns import TO_FLOAT32, Column, Indices, Monotone, Replace, Step
from sesc.forest.importers.ensemble import damaged, require_known, unsupported
from sesc.forest.importers.onnx_trees import Attributes
from sesc.forest.types import FLOAT32, Floats
from sesc.tables.table import positional_names

_TYPES = onnx.TensorProto
_CASTS: dict[int, tuple[Step, ...]] = {_TYPES.FLOAT: (TO_FLOAT32,), _TYPES.DOUBLE: ()}
# A whole number has lost its fraction on the way in, and ONNX Runtime compares it as a float32.
_WHOLE = Monotone(lambda values, _: np.trunc(values)), TO_FLOAT32
_ENTRIES = {**_CASTS, _TYPES.INT32: _WHOLE, _TYPES.INT64: _WHOLE}
_RESHAPING = "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"
_DOMAINS = "", "ai.onnx", "ai.onnx.ml"
_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_ATTRIBUTES = {
    "ArrayFeatureExtractor": (),
    "Cast": ("to", "saturate", "round_mode"),
    "Concat": ("axis",),
    "Identity": (),
    "Imputer": ("imputed_value_floats", "replaced_value_float"),
    "Scaler": ("offset", "scale"),
    **dict.fromkeys(_ARITHMETIC, ()),
}


def attributes_of(node: Any, known: Sequence[str]) -> Attributes:
    require_known([node.domain], _DOMAINS, "the ONNX domain")
    found = {}
    for attribute in node.attribute:
        value = onnx.helper.get_attribute_value(attribute)
        if attribute.type == attribute.TENSOR:
            value = _array(value)
        elif attribute.type == attribute.STRINGS:
            value = [text.decode() for text in value]
        elif attribute.type == attribute.STRING:
            value = value.decode()
        if np.size(value):
            found[attribute.name.removesuffix("_as_tensor")] = np.asarray(value)
    require_known(found, known, f"{node.op_type}'s attribute")
    return found


def _array(tensor: Any) -> Any:
    if onnx.external_data_helper.uses_external_data(tensor):
        raise unsupported("an ONNX tensor that is kept in another file")
    return onnx.numpy_helper.to_array(tensor).ravel()


def _unsupported(node: Any, where: str) -> SescError:
    return unsupported(f"the ONNX operator {node.op_type} {where} the trees")


def outputs_of(graph: Any, operator: Any) -> tuple[str, str | None]:
    """The graph's output that is the trees' answer, and the one that is their scores, if any.

    The graph must work out no other label, and must not change the answer.
    """
    answer, *scores = operator.output
    meanings: dict[str, Any] = {answer: "answer", **dict.fromkeys(scores, "scores")}
    for node in graph.node:
        for meaning in [meanings[name] for name in node.input if name in meanings][:1]:
            kept = node.domain in _DOMAINS and _keeps(node, operator, meaning)
            kept = kept and isinstance(meaning, str) and node.input[0] in meanings
            culprit = node if isinstance(meaning, str) else meaning
            meanings.update(dict.fromkeys(node.output, meaning if kept else culprit))
    found: dict[str, str] = {}
    for output in graph.output:
        meaning, kind = meanings.get(output.name, "other"), output.type.tensor_type.elem_type
        if isinstance(meaning, str):
            found.setdefault(meaning, output.name)
        elif not scores or "answer" not in found or (kind and kind not in _CASTS):
            raise _unsupported(meaning, "after")
    if "answer" not in found:
        raise unsupported("an ONNX graph that does not output its trees' answer")
    return found["answer"], found.get("scores")


def _keeps(node: Any, operator: Any, meaning: object) -> bool:
    if node.op_type != "Cast":
        return node.op_type in _RESHAPING or (node.op_type, meaning) == ("ZipMap", "scores")
    to = int(attributes_of(node, _ATTRIBUTES["Cast"])["to"])
    if meaning == "scores" or len(operator.output) == 1:
        return to in _CASTS
    words = any(each.name == "classlabels_strings" for each in operator.attribute)
    return to == _TYPES.STRING if words else to in (_TYPES.INT32, _TYPES.INT64, _TYPES.BOOL)


class Inputs:
    """A graph's inputs, side by side, as features."""

    def __init__(self, graph: Any) -> None:
        self._makers = {output: node for node in graph.node for output in node.output}
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._given = {
            i.name: i.type.tensor_type for i in graph.input if i.name not in self._constants
        }
        self._spans: dict[str, range] = {}
        count = 0
        for name, kind in self._given.items():
            if kind.elem_type not in _ENTRIES:
                raise unsupported(f"the ONNX input type {_TYPES.DataType.Name(kind.elem_type)}")
            if len(kind.shape.dim) != 2 or not kind.shape.dim[1].dim_value > 0:
                raise unsupported("an ONNX graph that does not say how many features it reads")
            self._spans[name] = range(count, count := count + kind.shape.dim[1].dim_value)
        self.names = list(self._given) if len(self._given) == count > 1 else positional_names(count)

    def feeds(self, table: Floats) -> list[dict[str, Any]]:
        """The table as the graph takes it: whole, or in batches if their size is fixed."""
        size = max(kind.shape.dim[0].dim_value for kind in self._given.values()) or len(table)
        rows = np.resize(table, (-(-len(table) // size) * size, table.shape[1]))
        types = {
            n: onnx.helper.tensor_dtype_to_np_dtype(k.elem_type) for n, k in self._given.items()
        }
        for name, span in self._spans.items():
            if types[name].kind == "i" and not np.isfinite(rows[:, span]).all():
                raise ValueError("a whole number cannot be missing")
        return [
            {name: batch[:, span].astype(types[name]) for name, span in self._spans.items()}
            for batch in np.split(rows, len(rows) // size)
        ]

    def columns(self, tensor: str) -> list[Column]:
        if tensor in self._given:
            return [Column(f, _ENTRIES[self._given[tensor].elem_type]) for f in self._spans[tensor]]
        if tensor not in self._makers:
            raise damaged(f"nothing gives the tensor {tensor!r}")
        node = self._makers[tensor]
        if node.op_type not in _ATTRIBUTES:
            raise _unsupported(node, "before")
        attributes, columns = (
            attributes_of(node, _ATTRIBUTES[node.op_type]),
            self.columns(node.input[0]),
        )
        match node.op_type:
            case "Identity":
                return columns
            case "Concat" if int(attributes["axis"]) in (1, -1):
                return columns + [c for name in node.input[1:] for c in self.columns(name)]
            case "ArrayFeatureExtractor" if node.input[1] in self._constants:
                return [columns[at] for at in _array(self._constants[node.input[1]])]
            case "Cast" if int(attributes["to"]) in _CASTS:
                return [column.then(*_CASTS[int(attributes["to"])]) for column in columns]
            case "Imputer":
                old = float(attributes.get("replaced_value_float", 0))
                fills = np.broadcast_to(attributes["imputed_value_floats"], len(columns)).tolist()
                return [c.then(Replace(old, fill)) for c, fill in zip(columns, fills, strict=True)]
            case "Scaler" if (attributes["scale"] > 0).all():
                return _scaled(columns, attributes)
            case name if name in _ARITHMETIC and node.input[1] in self._constants:
                constants = _array(self._constants[node.input[1]])
                rising = name in ("Add", "Sub") or (constants > 0).all()
                if rising and constants.dtype in (np.float32, np.float64):
                    return _combined(columns, _ARITHMETIC[name], constants)
        raise _unsupported(node, "before")


def _combined(columns: list[Column], operation: np.ufunc, constants: Any) -> list[Column]:
    each = np.broadcast_to(constants, len(columns))

    def view(values: Floats, at: Indices) -> Floats:
        return np.asarray(operation(values.astype(each.dtype), each[at]), np.float64)

    return [column.then(Monotone(view, at)) for at, column in enumerate(columns)]


def _scaled(columns: list[Column], attributes: Attributes) -> list[Column]:
    offset, scale = (np.broadcast_to(attributes[k], len(columns)) for k in ("offset", "scale"))
    single = np.array([TO_FLOAT32 in column.steps for column in columns])

    def view(values: Floats, at: Indices) -> Floats:
        moved = np.where(single[at], FLOAT32.nearest(values - offset[at]), values - offset[at])
        return FLOAT32.nearest(moved * scale[at])

    return [column.then(Monotone(view, at)) for at, column in enumerate(columns)]
