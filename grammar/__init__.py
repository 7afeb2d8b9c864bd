"""The Lark grammars, one for each kind of sentence."""
