"""Warnings about work that has no caller to raise to. They go to the logger `counterfoil`."""


def warn(what: object) -> None:
    # Imported here, as most processes never warn.
    import logging

    logging.getLogger("counterfoil").warning("counterfoil: %s", what)
