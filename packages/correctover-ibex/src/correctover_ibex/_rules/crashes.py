"""Integrity: a program that died."""

from correctover_ibex._rules.rule import report

RULES = [
    report(
        "integrity.python_traceback",
        "A Python program ended in an exception.",
        r"Traceback \(most recent call last\):?[ \t]*(?:$|File)",
    ),
]
