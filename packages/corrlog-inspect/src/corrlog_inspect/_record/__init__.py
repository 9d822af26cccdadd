"""Signing an eval while it runs."""
