"""The table of subcommands."""

from ..commands import new_app, run
from .export import export
from .report import report
from .show import show
from .signing import checkpoint, keygen, prove
from .verify import verify

app = new_app("counterfoil-core", "Verify, read and seal ledgers of signed receipts.")
for subcommand in (keygen, verify, checkpoint, show, prove, report, export):
    app.command()(subcommand)


def main() -> None:
    run(app)
