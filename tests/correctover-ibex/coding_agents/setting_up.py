"""Running `setup` on settings in a scratch home."""

from typer.testing import CliRunner

from correctover_ibex._cli.commands import app


def setup(*words):
    return CliRunner().invoke(app, ["setup", *map(str, words)], catch_exceptions=False)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path
