"""Finds the blocks of Java that do nothing that a sentence cannot, and so need no JVM."""

import re
from dataclasses import replace

from sesc.ir.formula import Name
from sesc.ir.script import Declaration, Java, Rule, Script

COMMENT_OR_TEXT = r"""//[^\n]*|/\*[\s\S]*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
# In a quoted value: Java's library, its own operators, a cast, and an octal number.
ONLY_JAVA = re.compile(
    r"\b(?:Math|Double|Float|Integer|Long)\s*\.|[%?]|&&|\|\||\((?:int|long|float|double)\)"
    r"|(?<![\w.])0\d+(?![\d.eEdDfF])"
)
_NULL_SEND = r"output\s*\.\s*add\s*\(\s*out(\w+)\s*,\s*null\s*\)\s*;"
# MS4 Me's editor writes this into each new external event.
_UNREAD_VALUE = r"Serializable\s+\w+\s*=\s*messageList\.get\(0\)\.getData\(\)\s*;"
_IDLE = {"output": rf"(?:\s*{_NULL_SEND})*\s*", "external": rf"\s*(?:{_UNREAD_VALUE})?\s*"}


def without_comments(code: str) -> str:
    return re.sub(COMMENT_OR_TEXT, lambda found: " " if found[0][0] == "/" else found[0], code)


def without_idle_java(script: Script) -> Script:
    """The script with no Java at all, if all that it has is idle."""
    blocks = [block for block in script.java if block.tag != "library"]
    if not all(re.fullmatch(_IDLE.get(b.tag, r"\s*"), without_comments(b.code)) for b in blocks):
        return script
    outputs = [block for block in blocks if block.tag == "output"]
    sends = [rule for block in outputs for rule in _sends(block)]
    if len({(rule.states[0].text, rule.messages[0].text) for rule in sends}) < len(sends):
        return script  # A sentence sends only once on a port.
    # An output block replaces its state's messages, even when it is empty.
    replaced = {block.state.text for block in outputs if block.state}
    kept = [rule for rule in script.sends if rule.states[0].text not in replaced or rule.value]
    declared = {each.name.text for each in script.outputs}
    silent = {r.messages[0].text: r.messages[0] for r in script.sends if r not in kept}
    ports = (Declaration(name) for text, name in silent.items() if text not in declared)
    return replace(script, java=(), sends=(*kept, *sends), outputs=(*script.outputs, *ports))


def _sends(block: Java) -> list[Rule]:
    assert block.state
    messages = re.findall(_NULL_SEND, without_comments(block.code))
    return [Rule(block.span, (block.state,), (Name(text, block.span),)) for text in messages]
