"""Study files: what to search, how to run it, and how its results are shown."""
