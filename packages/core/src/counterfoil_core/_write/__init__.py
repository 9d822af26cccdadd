"""Appending to a ledger and sealing it."""
