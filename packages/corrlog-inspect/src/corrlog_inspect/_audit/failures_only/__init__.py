"""Auditing the receipts of release 0.3.0, which speak of failed samples only."""
