"""sesc shrink, with scikit-learn's labels as the reference."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

import sesc
from sesc.forest.shrinking.coarsen import score_bits


def fitted_forest(classes):
    X, y = make_classification(
        9000, 8, n_informative=5, n_classes=classes, flip_y=0.05, random_state=classes
    )
    fitted = RandomForestClassifier(10, max_depth=4, random_state=0).fit(X[:1500], y[:1500])
    return fitted, X[1500:3000], X[3000:]


@pytest.mark.parametrize("classes", [2, 3])
def test_labels_are_kept_and_the_forecast_holds(classes):
    fitted, kept, unseen = fitted_forest(classes)
    model = sesc.from_sklearn(fitted)
    result = sesc.shrink(model, kept)
    small = sesc.loads(result.model.text)
    assert (small.predict(kept) == fitted.predict(kept)).all()
    assert score_bits(small.forest) <= 8 < score_bits(model.forest)
    assert (small.predict(unseen) != fitted.predict(unseen)).mean() <= result.held_back.interval()[
        1
    ]


def test_allowed_changes_are_bounded_and_listed():
    fitted, kept, _ = fitted_forest(3)
    model = sesc.from_sklearn(fitted)
    loose = sesc.shrink(model, kept, allow=0.03)
    changed = np.flatnonzero(loose.model.predict(kept) != fitted.predict(kept)).tolist()
    assert changed == loose.changed_rows
    assert 0 < len(changed) <= 0.03 * len(kept)
    assert score_bits(loose.model.forest) < score_bits(sesc.shrink(model, kept).model.forest)
