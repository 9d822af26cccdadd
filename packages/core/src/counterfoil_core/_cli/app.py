"""The table of subcommands."""

from ..commands import new_app, run
from .checkpoint import checkpoint, rekey, rotate
from .erase import erase
from .export import export
from .keygen import keygen, pubkey
from .prove import prove
from .report import report
from .runs import runs
from .show import show
from .verify import verify
from .witness import witness

_READING = (verify, runs, show, report, export, prove)
_KEEPING = (keygen, pubkey, checkpoint, rekey, rotate, erase, witness)

app = new_app("counterfoil-core", "Verify, read and seal ledgers of signed receipts.")
for subcommand in (*_READING, *_KEEPING):
    app.command()(subcommand)


def main() -> None:
    run(app)
