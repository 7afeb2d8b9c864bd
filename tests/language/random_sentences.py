"""Random sentences that a grammar allows, made of a model's own words. Few of them make sense."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from sesc.syntax.parser import _parser

ROOT = Path(__file__).resolve().parents[2]
_WORD = r'"[^"\n]*"|\w+(?:\.\d+)?|\S'
_EXTREMES = ["0", "1", "2", "-1", "0.5", "1.e999", "1.e-999", "9" * 30, "infinity", '""', '"é"']
# Words that the lexer tells apart only by what follows them, and those that no page has.
_BY_HAND = {
    "_BIT": "bit",
    "_TREE": "tree",
    "_FURTHER_ACTION": "and",
    "_COMMA_BEFORE_A_QUOTATION": ",",
    "_POSSESSIVE": "'s",
    "_DONT": "don't",
    "CODE": "<% %>",
    "JAVA_TYPE": "List<Job>",
    "FILE": "Other.ses",
}


@cache
def _phrases():
    """Each run of up to three words in the pages that teach the sentences."""
    pages = "language", "behaviours", "forests", "automata"
    text = "".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)
    words = re.findall(_WORD, text)
    return sorted({" ".join(words[i : i + n]) for i in range(len(words)) for n in (1, 2, 3)})


@cache
def _grammar(name):
    """Each rule's choices with their least depths, and each terminal's pattern and examples."""
    parser, choices, depths = _parser(name), defaultdict(list), {}
    for _ in range(30):
        for rule in parser.rules:
            depth = 1 + max([0, *(depths.get(x.name, 99) for x in rule.expansion if not x.is_term)])
            depths[rule.origin.name] = min(depth, depths.get(rule.origin.name, 99))
    for rule in parser.rules:
        depth = max([0, *(depths[x.name] for x in rule.expansion if not x.is_term)])
        choices[rule.origin.name].append((depth, [x.name for x in rule.expansion]))
    terminals = {}
    for terminal in parser.terminals:
        short, pattern = terminal.name.split("__")[-1], re.compile(terminal.pattern.to_regexp())
        if terminal.pattern.type == "str":
            terminals[terminal.name] = None, [terminal.pattern.value]
        elif word := _BY_HAND.get(short) or _BY_HAND.get(f"_{short}"):
            terminals[terminal.name] = None, [word]
        else:
            pattern = re.compile(r"[A-Z]\w*") if short == "RECORD_NAME" else pattern
            spelt_out = re.findall("[a-z]{2,}", terminal.pattern.value)
            terminals[terminal.name] = pattern, [*filter(pattern.fullmatch, _phrases() + spelt_out)]
    return choices, terminals


def random_sentence(grammar, text, choose, extremes=True):
    """A sentence with the names and numbers of `text`, and now and then an odd one."""
    choices, terminals = _grammar(grammar)
    words = re.findall(_WORD, re.sub("//.*", "", text))
    keywords = {examples[0] for pattern, examples in terminals.values() if not pattern}
    own = [word for word in words if word.lower() not in keywords] + _EXTREMES * extremes

    def spelt(symbol, room):
        if symbol in terminals:
            pattern, examples = terminals[symbol]
            fitting = [*filter(pattern.fullmatch, own)] if pattern else []
            odd = extremes and choose.random() < 0.1
            return choose.choice(examples if odd or not fitting else fitting)
        least = min(depth for depth, _ in choices[symbol])
        parts = choose.choice([x for depth, x in choices[symbol] if depth <= max(room, least)])
        return " ".join(spelt(part, room - choose.randint(1, 3)) for part in parts)

    return spelt("start", 14) + "!"
