"""The `corrlog-inspect` command."""

from counterfoil_core.commands import new_app, run

from . import checking, signing

app = new_app("corrlog-inspect", "Compare Inspect eval logs with their signed records.")
for command in (
    checking.audit,
    signing.backfill,
    signing.amend,
    signing.redact,
    checking.prove,
    checking.verify,
):
    app.command()(command)


def main() -> None:
    run(app)
