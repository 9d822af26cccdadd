"""Reads amounts and dates, and compares them exactly."""
