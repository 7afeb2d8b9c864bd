"""A network as a picture: repeats are folded, laid out in layers, and drawn."""

from sesc.backends.svg.drawing import svg_text

__all__ = ["svg_text"]
