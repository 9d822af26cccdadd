"""A ledger as people read it: its records in words, its runs, and tables, traces and a page."""
