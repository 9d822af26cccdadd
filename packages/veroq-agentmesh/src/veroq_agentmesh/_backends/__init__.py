"""The back ends, which give each claim of a text a verdict."""
