"""Pieces of the messages that all packages print."""

__all__ = ["counted", "printable"]


def printable(text: str) -> str:
    """`text` with control codes, line breaks and invisible characters spelled as escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(count: int, noun: str) -> str:
    """`1 record`, `2,000 records`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
