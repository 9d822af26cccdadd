"""The ledger format: canonical JSON, lines, records, signatures and checkpoints. No I/O."""
