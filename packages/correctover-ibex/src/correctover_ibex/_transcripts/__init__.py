"""The calls in files and saved conversations."""
