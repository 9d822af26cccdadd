"""The rules, by family. These are declarations; `_engine` applies them.

After changing one, run `scripts/write_keywords.py` in this package's folder, and write the page
anew: `correctover-ibex rules --markdown > docs/rules.md`.
"""
