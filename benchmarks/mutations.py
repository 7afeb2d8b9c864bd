"""Models to put faults in, and the faults: in a model's text, or in its Verilog."""

import re
import shutil
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from common import ROOT
from integer_program import is_harmless
from sklearn import datasets, ensemble

import sesc
from sesc.automata.alphabet import ANY, members
from sesc.automata.ir import joined
from sesc.automata.model import AutomatonModel
from sesc.automata.observing import Observer
from sesc.automata.stimuli import observing_strings
from sesc.forest.ir import Leaf, Question, Split
from sesc.forest.model import ForestModel
from sesc.forest.observing.rows import observing_rows
from sesc.forest.predict import Predictor
from sesc.forest.proving.comparing import compare_forests
from sesc.verify.proving.outcome import Deadline

SECONDS_TO_COMPARE = 60
SWAPS = {" & ": " | ", " | ": " & ", "~": "", " == ": " != ", " <= ": " < ", " + ": " - "}
LITERAL = re.compile(r"\b(\d+)'([dhb])([0-9a-f]+)")
HANDSHAKE = re.compile(r"valid|ready|room|taken|leav|count_q|read_q|write_q")


class Mutant(NamedTuple):
    """The model that hardware is built from, or else the files of the right one that differ.

    `wrong` if it was built to misbehave, or changes a label of the data set.
    """

    model: object = None
    files: dict[str, str] = {}  # noqa: RUF012
    wrong: bool = False


class Subject:
    """`in_the_model` and `in_the_verilog` name the ways to make a mutant."""

    def __init__(self, model, rng, scratch):
        self.model, self.rng, self.scratch = model, rng, scratch
        self.in_the_verilog = {
            "logic": lambda: self.edited(lambda statement: not HANDSHAKE.search(statement)),
            "handshake": lambda: self.edited(HANDSHAKE.search),
            "one input": self.single,
        }

    @cached_property
    def files(self):
        return self.model.verilog().files

    def is_harmless(self, mutant):
        """Whether a mutant of the model is found to change no answer, without its Verilog."""
        return False

    def edited(self, wanted):
        """One operator or one bit of one literal changed, in a statement that `wanted` takes."""
        sites = []
        for name, text in self.files.items():
            for statement in re.finditer(r"(?m)^(?:[^;/\n]*?= )([^;/]*);", text):
                if "unused" not in statement[0] and wanted(statement[0]):
                    start, body = statement.start(1), statement[1]
                    found = re.finditer("|".join([LITERAL.pattern, *map(re.escape, SWAPS)]), body)
                    sites += [(name, start + each.start(), each) for each in found]
        name, start, site = self.rng.choice(sites)
        new = SWAPS.get(site[0])
        if new is None:
            value = int(site[3], {"d": 10, "h": 16, "b": 2}[site[2]])
            new = f"{site[1]}'h{value ^ 1 << self.rng.randrange(int(site[1])):x}"
        text = self.files[name]
        return Mutant(files={name: text[:start] + new + text[start + len(site[0]) :]})

    def triggered(self, port, value, target):
        """The top module reads `target` with its lowest bit flipped when `port` holds `value`."""
        name, text = next(iter(self.files.items()))
        head, end, body = text.partition(");\n")
        size = re.search(rf"wire (\[\d+:0\] )?{target}\b", head)[1] or ""
        body = re.sub(rf"(?<!\.)\b{target}\b", "faulty", body)
        fault = f"  wire {size}faulty = {target} ^ ({port} == {value});\n"
        return Mutant(files={name: head + end + fault + body}, wrong=True)


class Forest(Subject):
    def __init__(self, data, estimator, input_type, *rest):
        self.X, y = data
        super().__init__(sesc.from_sklearn(estimator.fit(self.X, y), input_type=input_type), *rest)
        self.forest, self.labels = self.model.forest, self.model.predict(self.X)
        scores = [s for tree in self.forest.trees for leaf in tree.outcomes() for s in leaf]
        self.spread = max(scores) - min(scores)
        self.in_the_model = {
            "threshold": self.threshold,
            "way for NaN": self.missing,
            "score, by 2%": lambda: self.score(0.02),
            "score, by 25%": lambda: self.score(0.25),
        }
        # The boosted trees fit their rows with margins that no moved threshold crosses.
        if isinstance(estimator, ensemble.BaseEnsemble):
            self.in_the_model["threshold that changes a label"] = self.telling_threshold
        if input_type:
            del self.in_the_model["way for NaN"]
        if self.spread == 1:
            del self.in_the_model["score, by 2%"], self.in_the_model["score, by 25%"]
            self.in_the_model["score, by a vote"] = lambda: self.score(1)
            self.in_the_model["tie rule"] = lambda: self.changed(ties="last")

    def answers(self, model, seed):
        """To the rows that `verify` makes for the right model."""
        if model is self.model:
            self.rows = observing_rows(self.forest, seed).rows
        return Predictor(model.forest).answers(self.rows).tolist()

    def is_harmless(self, mutant):
        # The prover is quick with whole votes, and the integer program slow with many classes.
        pair = self.forest, mutant.model.forest
        return self.spread > 1 and (
            is_harmless(*pair)
            or compare_forests(pair, ("right", "wrong"), Deadline(SECONDS_TO_COMPARE)).status
            == "proved"
        )

    def changed(self, **fields):
        model = ForestModel(replace(self.forest, **fields))
        return Mutant(model, wrong=bool((model.predict(self.X) != self.labels).any()))

    def with_node(self, kind, change):
        trees = list(self.forest.trees)
        at = self.rng.randrange(len(trees))
        nodes = dict(trees[at].nodes)
        number = self.rng.choice([n for n, node in nodes.items() if isinstance(node, kind)])
        trees[at] = trees[at]._replace(nodes=nodes | {number: change(nodes[number])})
        return self.changed(trees=tuple(trees))

    def threshold(self):
        """Past one to three of the values that the data has."""

        def moved(node):
            feature, limit = node.question.feature, node.question.limit
            values = np.unique(self.forest.features[feature].type.nearest(self.X[:, feature]))
            at = values.searchsorted(limit, "right") - 1 + self.rng.choice([-3, -1, -1, 1, 1, 3])
            limit = float(values[np.clip(at, 0, len(values) - 1)])
            return node._replace(question=Question.at_most(feature, limit, node.question.missing))

        return self.with_node(Split, moved)

    def telling_threshold(self):
        """Under 1% of moved thresholds change a label of the data set, so these are sought."""
        return next(mutant for mutant in iter(self.threshold, None) if mutant.wrong)

    def missing(self):
        def turned(node):
            return node._replace(question=node.question._replace(missing=not node.question.missing))

        return self.with_node(Split, turned)

    def score(self, share):
        """By a share of the distance from the least score to the greatest, and at least by 1."""
        place = self.rng.randrange(len(self.forest.classes))
        by = max(round(share * self.spread), 1) * self.rng.choice([-1, 1])
        return self.with_node(
            Leaf, lambda leaf: Leaf(tuple(s + by * (at == place) for at, s in enumerate(leaf[0])))
        )

    def single(self):
        name, text = next(iter(self.files.items()))
        width = self.model.verilog().manifest.in_width
        fault = f"s_axis_tdata == {width}'h{self.rng.getrandbits(width):x}"
        dropped = text.replace("= s_axis_tvalid &", f"= ~({fault}) & s_axis_tvalid &")
        return Mutant(files={name: dropped}, wrong=dropped != text)


class Acceptor(Subject):
    def __init__(self, patterns, search, *rest):
        super().__init__(sesc.regex(patterns, search=search), *rest)
        self.automaton, rng = self.model.automaton, self.rng
        self.in_the_model = {
            "a byte more in a set": lambda: self.with_set(lambda on: on | self.one_of(ANY ^ on)),
            "a byte less in a set": lambda: self.with_set(lambda on: on ^ self.one_of(on)),
            "a set shifted": lambda: self.with_set(lambda on: on << 1 & ANY),
            "another target": lambda: self.with_transition(
                lambda way: way._replace(target=rng.randrange(len(self.automaton.states)))
            ),
        }

    def answers(self, model, seed):
        if model is self.model:
            self.strings = observing_strings(Observer(self.automaton), seed)
        return map(Observer(model.automaton).results, self.strings)

    def one_of(self, symbols):
        return 1 << self.rng.choice(members(symbols)) if symbols else 0

    def with_set(self, change):
        return self.with_transition(lambda way: way._replace(symbols=change(way.symbols)))

    def with_transition(self, change):
        ways = list(self.automaton.transitions)
        at = self.rng.randrange(len(ways))
        ways[at] = change(ways[at])
        return Mutant(AutomatonModel(replace(self.automaton, transitions=joined(ways), past=None)))

    def single(self):
        lone = [on for *_, on in self.automaton.transitions if on.bit_count() == 1]
        return self.triggered("s_axis_tdata", members(self.rng.choice(lone))[0], "s_axis_tdata")


class Network(Subject):
    """Its stimuli cannot be judged in memory, so each mutant gets whole runs."""

    answers = None

    def __init__(self, *rest):
        self.source = ROOT / "examples" / "abp"
        super().__init__(sesc.load(self.source / "ABP.ses"), *rest)
        self.in_the_model = {"a number in a .dnl": self.number}
        self.in_the_verilog = {"logic": lambda: self.edited(bool), "one input": self.single}

    def number(self):
        copy = self.scratch / f"model{self.rng.getrandbits(32)}"
        shutil.copytree(self.source, copy)
        sites = [
            (path, site)
            for path in sorted(copy.glob("*.dnl"))
            for site in re.finditer(r"(?:time|[+>]|mod|to) (\d+)(?=[ ,!])", path.read_text())
            if "type" not in site.string[: site.start()].rpartition("\n")[2]
        ]
        path, site = self.rng.choice(sites)
        text = site.string
        path.write_text(f"{text[: site.start(1)]}{int(site[1]) + 1}{text[site.end(1) :]}")
        return Mutant(sesc.load(copy / "ABP.ses"))

    def single(self):
        return self.triggered("inStart_value", self.rng.randrange(300, 1000), "inStart_valid")


def _forest(load, estimator, input_type=None):
    return lambda *rest: Forest(load(return_X_y=True), estimator, input_type, *rest)


def _blobs(return_X_y):
    return datasets.make_blobs(1500, 8, centers=5, cluster_std=5, random_state=1)


SEARCHED = [r"GET /[a-z]{1,12}\.php", r"\d\d?\.\d+ (kB|MB)", r"<a [^>]*href", r"ab.{0,20}cd"]
LITERALS = [
    r"Content-Type: application/x-www-form-urlencoded",
    r"Mozilla/5\.0 \(X11; Linux (x86_64|i686)\) Firefox/\d+",
    r"SSH-2\.0-OpenSSH_\d\.\d(p\d)?",
]
SUBJECTS = {
    "forest of votes": _forest(
        datasets.load_digits, ensemble.RandomForestClassifier(10, random_state=0), "uint5"
    ),
    "forest of shares": _forest(
        _blobs, ensemble.ExtraTreesClassifier(15, max_depth=5, random_state=1)
    ),
    "forest, boosted": _forest(
        datasets.load_wine, ensemble.HistGradientBoostingClassifier(max_iter=12, random_state=1)
    ),
    "acceptor that searches": lambda *rest: Acceptor(SEARCHED, True, *rest),
    "acceptor of long literals": lambda *rest: Acceptor(LITERALS, False, *rest),
    "network": Network,
}
