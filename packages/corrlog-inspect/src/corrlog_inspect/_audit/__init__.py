"""Comparing logs with a ledger."""
