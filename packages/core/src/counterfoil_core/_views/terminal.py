"""Text laid out for a terminal, where a character may be two cells wide."""

import textwrap

from ..wording import printable


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def wrapped(text: str, cells: int, most_lines: int | None = None) -> list[str]:
    """Lines of about `cells`. With no cells to fill, as in a pipe, it stays one line."""
    if cells <= 0 or width(text) <= cells:
        return [text]
    characters = max(cells * len(text) // width(text), 2)
    return textwrap.wrap(text, characters, max_lines=most_lines, placeholder="…")


def content_lines(parts: dict[str, str]) -> list[str]:
    """Every line is marked, so that content cannot pass for a row of the listing."""
    lines = []
    for part, text in parts.items():
        lines += [f"{printable(part)}:", *(f"| {printable(line)}" for line in text.split("\n"))]
    return lines
