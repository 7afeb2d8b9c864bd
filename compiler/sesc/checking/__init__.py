"""Cross-checks and equivalence."""
