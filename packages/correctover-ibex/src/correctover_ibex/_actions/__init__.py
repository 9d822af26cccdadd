"""Decides on a call before it runs. Nothing here reads a clock, a file or the network."""
