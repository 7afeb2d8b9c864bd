"""The large models that a forest is distilled from: they label the rows that are invented."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sesc.forest.ir import Feature
from sesc.forest.training.fitting import least_leaf
from sesc.forest.training.holdout import thinning
from sesc.forest.training.problem import Array
from sesc.forest.training.questions import MANY_FEATURES, missing_code
from sesc.forest.types import Floats

Teacher = Callable[[Floats], Floats]
"""Typed rows to a probability for each class, or to one column of estimates."""

_MOST_ROWS, _MOST_FLAGS = 30_000, 32
_TREES, _HIDDEN, _RULES = 64, 256, 32
# An equal mix of teachers counts for as much as the best mix on this many held-back rows.
_ROWS_FOR_EQUAL_SAY = 500
_LEAST_SAY = 0.08  # that is worth the time to ask a member
_ROUNDS = (30, 200)  # of boosting
_BATCH, _STEPS = 128, 4000
_MOST_EPOCHS = 80
_MULTIPLICATIONS = 2e10
# The network for a wide table: the components that it reads, its layers, and the noise that it
# learns under, as a share of a component's spread.
_COMPONENTS, _LAYERS, _NOISE = 64, (512, 256), 0.5
_MOST_PROJECTED = 10_000
_SPELLS, _ROWS_A_SPELL = 16, (12_000, 60_000)


class Encoder:
    """Typed rows as a network or a search for neighbours needs them.

    Each number is standardised. Each common category, and each gap in a number, gets a flag.
    """

    def __init__(self, features: Sequence[Feature], rows: Floats) -> None:
        self._flags: list[tuple[int, int]] = []
        self._fills: list[tuple[int, int, float]] = []
        for number, (feature, column) in enumerate(zip(features, rows.T, strict=True)):
            if feature.categories and len(feature.categories.codes) > 2:
                common = np.argsort(-np.bincount(column.astype(np.intp)), kind="stable")
                self._flags += [(number, code) for code in common[:_MOST_FLAGS].tolist()]
            elif (code := missing_code(feature)) is not None and (column != code).any():
                self._flags.append((number, code))
                self._fills.append((number, code, float(np.median(column[column != code]))))
        # Bytes are exact in 32 bits, and wide tables of them take half the time so.
        kind, rows = np.result_type(rows, np.float32), self._filled(rows)
        self._centre, spread = rows.mean(axis=0).astype(kind), rows.std(axis=0, dtype=kind)
        # A floor under the spread keeps a column that is nearly constant from being blown up.
        unit = np.maximum(np.ptp(rows, axis=0).astype(np.float64), 1e-300)
        self._spread = (spread + 0.3 * (spread / unit).mean() * unit + (spread == 0)).astype(kind)
        ranked = rows[:, : 0 if rows.shape[1] > MANY_FEATURES else None]
        self._knots = np.quantile(ranked, np.linspace(0, 1, 64), axis=0).T
        self.plain_width = rows.shape[1] + len(self._flags)

    def plain(self, rows: Floats) -> Array:
        numbers = ((self._filled(rows) - self._centre) / self._spread).astype(
            np.float32, copy=False
        )
        flags = [rows[:, number] == code for number, code in self._flags]
        return np.column_stack([numbers, *flags]) if flags else numbers

    def with_ranks(self, rows: Floats) -> Array:
        """The plain columns and then each number's rank, which spreads out a skewed one."""
        ranks = np.linspace(-1.5, 1.5, self._knots.shape[1])
        pairs = zip(self._filled(rows).T, self._knots, strict=False)
        ranked = [np.interp(column, at, ranks).astype(np.float32) for column, at in pairs]
        return np.column_stack([self.plain(rows), *ranked]) if ranked else self.plain(rows)

    def _filled(self, rows: Floats) -> Floats:
        rows = rows.astype(np.float64) if self._fills else rows
        for number, code, median in self._fills:
            rows[rows[:, number] == code, number] = median
        return rows


class TeacherEnsemble:
    """Extra trees, which suit sharp edges, and a neural network, which suits smooth ones.

    Boosted trees join them where there is one score to learn, and one small tree stands by for
    classes that follow a few rules exactly. With no `classes`, labels should be standardised.
    """

    def __init__(
        self,
        features: Sequence[Feature],
        rows: Floats,
        labels: Array,
        weights: Floats,
        classes: int,
        effort: float,
        seed: int,
    ) -> None:
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
        from sklearn.tree import DecisionTreeClassifier

        chances = thinning(labels, int(_MOST_ROWS * max(effort, 1)))
        kept = np.random.default_rng(seed).random(len(labels)) < chances
        weights = (weights / chances)[kept]
        rows, labels, weights = rows[kept], labels[kept], weights / weights.mean()
        self._classes, self._encoder = classes, Encoder(features, rows)
        encoded, narrow = self._encoder.with_ranks(rows), rows.shape[1] <= MANY_FEATURES
        width, within_class = self._encoder.plain_width, weights
        if classes:
            sizes = np.bincount(labels, minlength=classes).clip(1)
            self._class_weights = np.bincount(labels, weights, classes) / sizes
            within_class = weights / self._class_weights[labels]
            leaf = least_leaf(labels, weights)
            trees = ExtraTreesClassifier(_TREES, min_weight_fraction_leaf=leaf, random_state=seed)
        else:
            trees = ExtraTreesRegressor(
                _TREES, min_samples_leaf=3, max_features=0.5, random_state=seed
            )
        drawn, plain = weighted_draw(within_class, len(rows)), encoded[:, :width]
        self._members = [
            _Member(
                trees.fit(plain[:_MOST_ROWS], labels[:_MOST_ROWS], weights[:_MOST_ROWS]),
                width,
                weighted=True,
            ),
            _Member(
                _network(encoded[drawn], labels[drawn], classes, seed)
                if narrow
                else _projected_network(encoded, labels, drawn, classes, effort, seed),
                encoded.shape[1],
            ),
        ]
        if not classes or (classes == 2 and narrow):
            boosted = _boosted(labels, classes, seed).fit(plain, labels, within_class)
            self._members.append(_Member(boosted, width))
        self._has_rules = bool(classes) and narrow
        if self._has_rules:
            rules = DecisionTreeClassifier(max_leaf_nodes=_RULES, random_state=seed)
            self._members.append(_Member(rules.fit(plain, labels, weights), width, weighted=True))

    def best_mix(self, rows: Floats, labels: Array, weights: Floats) -> Floats:
        """Each member's say: the best on held-back rows, or nearer equal where those are few."""
        from scipy.optimize import nnls

        opinions = self._opinions(rows, np.ones(len(self._members)))
        truth = np.eye(self._classes)[labels] if self._classes else labels[:, None]
        errors = ((opinions - truth) * np.sqrt(weights)[:, None]).reshape(len(opinions), -1)
        squares, mix = (errors**2).sum(axis=1), np.zeros(len(errors))
        if self._has_rules and 2 * squares[-1] < squares[:-1].min():
            return np.asarray(np.eye(len(mix))[-1])
        count = len(mix) - self._has_rules
        # With a row that asks for a sum of 1, the solution is the best mix but for its scale.
        system = np.vstack([errors[:count].T / (np.linalg.norm(errors) or 1), np.ones(count)])
        best = nnls(system, np.eye(1, len(system), len(system) - 1)[0])[0]
        evidence = weights.sum() ** 2 / (weights**2).sum()
        mix[:count] = evidence * best / best.sum() + _ROWS_FOR_EQUAL_SAY / count
        return np.where(mix > _LEAST_SAY * mix.sum(), mix, 0)

    def teacher(self, mix: Floats) -> Teacher:
        return lambda rows: np.average(self._opinions(rows, mix), axis=0, weights=mix)

    def _opinions(self, rows: Floats, mix: Floats) -> Floats:
        """From each member that has a say."""
        encoded = self._encoder.with_ranks(rows)
        opinions = np.zeros((len(self._members), len(rows), self._classes or 1))
        for number in np.flatnonzero(mix).tolist():
            (model, width, weighted), opinion = self._members[number], opinions[number]
            if not self._classes:
                opinion[:, 0] = model.predict(encoded[:, :width])
                continue
            known = model.classes_
            opinion[:, known] = model.predict_proba(encoded[:, :width])[:, : len(known)]
            if not weighted:
                opinion[:] = reweighted(opinion, self._class_weights)
        return opinions


class _Member(NamedTuple):
    """A model of the first `width` encoded columns.

    One that is not `weighted` learns the classes' true shares, and has its odds weighted after.
    """

    model: Any
    width: int
    weighted: bool = False


def reweighted(chances: Floats, class_weights: Floats) -> Floats:
    """The probabilities that there would be if each class were so many times as common."""
    odds = chances * class_weights + 1e-300
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def weighted_draw(weights: Floats, count: int) -> Array:
    """Rows in proportion to their weights, evenly spaced: equal weights give each row in turn."""
    marks = (np.arange(count) + 0.5) * weights.sum() / count
    return np.asarray(np.searchsorted(np.cumsum(weights), marks).clip(0, len(weights) - 1))


def _boosted(labels: Array, classes: int, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    fewest = np.bincount(labels).min() if classes else len(labels)
    return (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
        learning_rate=0.15,
        max_iter=int(np.clip(fewest // 2, *_ROUNDS)),
        max_depth=3,
        min_samples_leaf=5,
        l2_regularization=10,
        early_stopping=False,
        random_state=seed,
    )


def _network(encoded: Array, labels: Array, classes: int, seed: int) -> Any:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    affordable = _MULTIPLICATIONS / (encoded.size + len(labels) * classes) / _HIDDEN
    epochs = int(np.clip(min(affordable, _STEPS * _BATCH / len(labels)), 3, _MOST_EPOCHS))
    network = (MLPClassifier if classes else MLPRegressor)(
        hidden_layer_sizes=(_HIDDEN,),
        alpha=0.01,
        batch_size=min(_BATCH, len(labels)),
        learning_rate_init=0.004,
        random_state=seed,
    )
    network.set_params(max_iter=epochs).fit(encoded, labels)
    # A last spell of small steps takes the noise out of the weights.
    network.set_params(max_iter=epochs // 4 + 1, learning_rate_init=0.0004, warm_start=True)
    return network.fit(encoded, labels)


def _projected_network(
    encoded: Array, labels: Array, drawn: Array, classes: int, effort: float, seed: int
) -> Any:
    """It reads the principal components, with fresh noise and smaller steps in each spell."""
    from sklearn.decomposition import PCA
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import make_pipeline

    projection = PCA(min(_COMPONENTS, *encoded.shape), svd_solver="randomized", random_state=seed)
    points = projection.fit(encoded[:_MOST_PROJECTED]).transform(encoded)
    noise = np.float32(_NOISE * np.sqrt(projection.explained_variance_.mean()))
    network = (MLPClassifier if classes else MLPRegressor)(
        hidden_layer_sizes=_LAYERS, alpha=0.01, batch_size=2 * _BATCH, random_state=seed
    )
    random, (fewest, most) = np.random.default_rng(seed), _ROWS_A_SPELL
    count = int(min(fewest * effort, most, _MOST_EPOCHS * len(drawn) / _SPELLS))
    for spell in range(_SPELLS):
        # Every class must be there each time.
        rows = np.r_[random.choice(drawn, count), np.unique(labels, return_index=True)[1][:classes]]
        noisy = points[rows] + noise * random.standard_normal(
            (len(rows), points.shape[1]), np.float32
        )
        rate = 0.002 * (1 - spell / _SPELLS)
        network.set_params(max_iter=1, learning_rate_init=rate, warm_start=True)
        network.fit(noisy, labels[rows])
    return make_pipeline(projection, network)
