"""Public keys, and the signers that hold secret ones."""
