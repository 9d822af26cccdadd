"""The table of subcommands."""

from ..commands import new_app, run
from .checkpoint import checkpoint, rekey, rotate
from .export import export
from .keygen import keygen
from .prove import prove
from .report import report
from .show import show
from .verify import verify
from .witness import witness

app = new_app("counterfoil-core", "Verify, read and seal ledgers of signed receipts.")
for subcommand in (keygen, verify, checkpoint, show, prove, report, export, rekey, rotate, witness):
    app.command()(subcommand)


def main() -> None:
    run(app)
