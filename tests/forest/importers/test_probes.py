"""Trees in arrays are probed and written just as those made of objects are."""

from dataclasses import replace

import numpy as np
import pytest

import sesc
from sesc.forest.importers.plain_probes import is_plain
from sesc.forest.importers.probes import Probes
from sesc.forest.ir import Split, Tree
from sesc.forest.text.words import spell_each, spell_number
from sesc.forest.text.writer import forest_text
from sesc.forest.types import FLOAT32, FLOAT64
from tests.forest.importers.libraries import CLASSIFIERS, real_data


def usable(feature, values):
    """Some features take no NaN, and one only some of its numbers."""
    return np.where(np.isnan(values), feature % 3 > 0, (feature != 6) | (values < 2.5))


def met(forest):
    """The leaves that the probes reach, and each question with each edge that it is asked of."""
    probes, found = Probes(forest, usable), set()
    for tree in forest.trees:
        for row in (row for rows in probes.rows(tree, ()) for row in rows.tolist()):
            at = tree.root
            while isinstance(node := tree.nodes[at], Split):
                question = node.question
                x, kind = row[question.feature], forest.features[question.feature].type
                assert usable(question.feature, np.array(x))
                if x != x or x in (question.limit, kind.after(question.limit)):
                    found.add((question, str(x)))
                at = node.yes if x <= question.limit or (x != x and question.missing) else node.no
            found.add((tree.number, at))
    return found, probes.questions


@pytest.mark.filterwarnings("ignore::sesc.diagnostics.SescWarning")
@pytest.mark.parametrize("kind", ["forest", "extra trees", "histogram boosting", "xgboost"])
@pytest.mark.parametrize("input_type", [None, "int4"])
def test_both_forms_of_a_forest(kind, input_type):
    rows, labels = real_data("wine")
    noisy = np.where(np.arange(len(labels)) % 5, labels, 0)
    forest = sesc.from_sklearn(CLASSIFIERS[kind]().fit(rows, noisy), input_type).forest
    objects = replace(
        forest, trees=tuple(Tree(n, dict(nodes.items())) for n, nodes in forest.trees)
    )
    assert any(map(is_plain, forest.trees))
    assert not any(map(is_plain, objects.trees))
    assert met(forest) == met(objects)
    assert forest_text(forest) == forest_text(objects)


def test_many_numbers_are_spelt_as_each_is():
    bits = np.random.default_rng(0).integers(1 << 32, size=2000, dtype=np.uint32)
    values = bits.view(np.float32)[np.isfinite(bits.view(np.float32))].astype(float)
    values = np.append(values, [-0.0, 3, np.inf, -np.inf, FLOAT32.before(np.inf)] * 2)
    narrow = np.arange(len(values)) % 2 == 0
    kinds = [FLOAT32 if each else FLOAT64 for each in narrow]
    assert spell_each(values, narrow) == [*map(spell_number, values.tolist(), kinds)]
