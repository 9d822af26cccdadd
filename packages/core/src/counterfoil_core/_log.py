"""Warnings about work that has no caller to raise to. They go to the logger `counterfoil`."""

from .wording import printable


def warn(what: object) -> None:
    # Imported here, as most processes never warn.
    import logging

    logging.getLogger("counterfoil").warning("counterfoil: %s", printable(str(what)))
