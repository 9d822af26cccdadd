"""The embedded check: claims against the caller's documents, on this machine."""
