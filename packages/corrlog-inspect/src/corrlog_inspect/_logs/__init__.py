"""Reading eval logs, one sample at a time."""
