"""Random sentences that a grammar allows, made of a model's own words. Few of them make sense."""

import re
from collections import defaultdict
from functools import cache
from itertools import count
from pathlib import Path

from sesc.syntax.parser import _parser

ROOT = Path(__file__).resolve().parents[2]
_WORD = r'"[^"\n]*"|\w+(?:\.\d+)?|\S'
_EXTREMES = ["0", "1", "2", "-1", "0.5", "1.e999", "1.e-999", "9" * 30, "infinity", '""', '"é"']
# Examples of the terminals that no phrase of the manual fits.
_BY_HAND = {
    "_COMMA_BEFORE_A_QUOTATION": ",",
    "_POSSESSIVE": "'s",
    "_DONT": "don't",
    "CODE": "<% %>",
    "JAVA_TYPE": "List<Job>",
    "FILE": "Other.ses",
}
_JOINTS = "+", "-", "*", "/", "div", "mod"


@cache
def _phrases():
    """Each run of up to three words in the pages that teach the sentences."""
    pages = "language", "behaviours", "forests", "automata"
    text = "".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)
    words = re.findall(_WORD, text)
    return sorted({" ".join(words[i : i + n]) for i in range(len(words)) for n in (1, 2, 3)})


@cache
def _grammar(name):
    """Each rule's choices with the extra words that they need, and each terminal's examples."""
    parser, choices = _parser(name), defaultdict(list)
    rules = [(rule.origin.name, [x.name for x in rule.expansion]) for rule in parser.rules]
    fewest = {terminal.name: 1 for terminal in parser.terminals}
    for rule, parts in rules * 30:
        fewest[rule] = min(fewest.get(rule, 99), sum(fewest.get(part, 99) for part in parts))
    for rule, parts in rules:
        choices[rule].append((parts, sum(map(fewest.get, parts)) - fewest[rule]))
    terminals = {}
    for terminal in parser.terminals:
        short, pattern = terminal.name.split("__")[-1], re.compile(terminal.pattern.to_regexp())
        if terminal.pattern.type == "str":
            terminals[terminal.name] = None, [terminal.pattern.value]
        elif before := re.match(r"([a-z]+)\??(\\b)?\(\?=", terminal.pattern.value):
            terminals[terminal.name] = None, [before[1]]
        elif word := _BY_HAND.get(short) or _BY_HAND.get(f"_{short}"):
            terminals[terminal.name] = None, [word]
        else:
            pattern = re.compile(r"[A-Z]\w*") if short == "RECORD_NAME" else pattern
            spelt_out = re.findall("[a-z]{2,}", terminal.pattern.value)
            terminals[terminal.name] = pattern, [*filter(pattern.fullmatch, _phrases() + spelt_out)]
    return choices, terminals


def random_sentence(grammar, text, choose, extremes=True):
    return random_phrase(grammar, "start", text, choose, extremes) + "!"


def with_a_random_formula(text, choose):
    """A behaviour in which one number or name has a formula after it."""
    text = re.sub("//.*", "", text)
    names = " ".join(re.findall(r"(?:use|parameter|set) (\w+)", text)) + " now 1 2 3"
    found = choose.choice([*re.finditer(r"(?:set \w+ to|for time|output \w+ with) (\w+)", text)])
    formula = random_phrase("behaviour", "sum", names, choose, True)
    return f"{text[: found.end(1)]} {choose.choice(_JOINTS)} {formula}{text[found.end(1) :]}"


def random_phrase(grammar, rule, text, choose, extremes):
    """What a rule allows, with the names and numbers of `text`, and now and then an odd one."""
    choices, terminals = _grammar(grammar)
    words = re.findall(_WORD, re.sub("//.*", "", text))
    keywords = {examples[0] for pattern, examples in terminals.values() if not pattern}
    own = [word for word in words if word.lower() not in keywords] + _EXTREMES * extremes
    steps = count()

    def spelt(symbol):
        if symbol in terminals:
            pattern, examples = terminals[symbol]
            fitting = [*filter(pattern.fullmatch, own)] if pattern else []
            odd = extremes and choose.random() < 0.1
            return choose.choice(examples if odd or not fitting else fitting)
        # Short choices grow likelier as the phrase grows, or formulas would never end.
        pull = 0 if symbol in ("start", "_statement") else 1.5 + next(steps) / 30
        parts, excesses = zip(*choices[symbol], strict=True)
        (chosen,) = choose.choices(parts, [(1 + excess) ** -pull for excess in excesses])
        return " ".join(map(spelt, chosen))

    return spelt(rule)
