"""Verifying a ledger, or the proof of one receipt."""
