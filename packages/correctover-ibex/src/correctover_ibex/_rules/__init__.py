"""The rules, by family. These are declarations; `_engine` applies them."""
