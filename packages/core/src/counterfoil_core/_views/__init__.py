"""A ledger as people read it: a summary of each record, a table, a spreadsheet and a page."""
