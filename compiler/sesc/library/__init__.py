"""The paper's patterns and leaf classes, written in sesc's own language."""
