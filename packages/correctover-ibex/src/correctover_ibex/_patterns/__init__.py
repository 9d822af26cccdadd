"""Matches many patterns at once, in time that is linear in the text."""
