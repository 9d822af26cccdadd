"""Applies the rules to what was read, and decides."""
