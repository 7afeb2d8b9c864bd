"""IR to output files."""
