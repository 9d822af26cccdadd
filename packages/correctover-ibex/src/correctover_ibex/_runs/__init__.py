"""A run: its state, its permits, its approvals and the order of its receipts."""
