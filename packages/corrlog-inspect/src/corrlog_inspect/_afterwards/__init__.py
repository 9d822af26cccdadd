"""Signing logs after their run: backfill, amend and redact."""
