"""Indexes the sources, and finds the passages that bear on a claim."""
