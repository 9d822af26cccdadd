"""Small pieces of the messages that users read."""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: str) -> str:
    """Text from a task or a log, with no code that a terminal would act on."""
    return text if text.isprintable() else repr(text)[1:-1]
