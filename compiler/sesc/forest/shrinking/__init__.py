"""Coarser scores and fewer splits for a forest, which keep its labels on given rows."""
