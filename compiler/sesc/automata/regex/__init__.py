"""Python's regular expressions on bytes, as automata."""
