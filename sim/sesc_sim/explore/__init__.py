"""Searches a simulation for its rare, extreme behaviour with few runs. Start at `study`.

Nothing is imported here, so that a worker process starts without SciPy.
"""
