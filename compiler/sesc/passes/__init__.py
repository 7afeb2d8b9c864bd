"""Plain functions from IR to IR: pruning, elaboration and checks."""
