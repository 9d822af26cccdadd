"""`correctover-ibex setup`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from correctover_ibex._hooks.hosts import HOSTS
from correctover_ibex._setup.agents import edits_for_agent
from correctover_ibex._setup.edits import Edit
from correctover_ibex._setup.own_files import OwnFiles
from correctover_ibex._setup.servers import MCP_HOSTS, edits_for_servers
from counterfoil_core import CounterfoilError, InputError
from counterfoil_core.wording import printable

_NAMES = ", ".join([*HOSTS, *MCP_HOSTS])


def setup(
    host: Annotated[str, typer.Argument(metavar="HOST", help=f"One of {_NAMES}.")],
    undo: Annotated[bool, typer.Option("--undo", help="Take Counterfoil out again.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the change.")] = False,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Change this file, not the user's own.")
    ] = None,
    folder: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the key, the ledger and the policy are.")
    ] = Path("~/.counterfoil"),
    keep_content: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep each call's input and output here.")
    ] = None,
    observe_only: Annotated[
        bool, typer.Option("--observe-only", help="Record decisions, and stop nothing.")
    ] = False,
) -> None:
    """Guard a coding agent with hooks, or a host's MCP servers with the proxy."""
    own = OwnFiles(folder.expanduser().absolute())
    options = [*own.options(), *(["--observe-only"] if observe_only else [])]
    if keep_content:
        options += ["--keep-content", str(keep_content.expanduser().absolute())]
    edits = _edits(host, settings and settings.expanduser().absolute(), None if undo else options)
    changed, missing = [edit for edit in edits if edit.changes], [] if undo else own.missing()
    if not dry_run:
        if not undo:
            own.make()
            if changed or missing:
                own.record(f"Counterfoil was set up for {host}.")
        for edit in changed:
            edit.write()
        if undo and changed and own.ledger.exists():
            try:
                own.record(f"Counterfoil was taken out of {host}.")
            except CounterfoilError as error:  # a broken ledger is a reason to undo
                edits[0].warnings.append(f"the ledger has no record of this: {error}")

    lines = [f"{'Would make' if dry_run else 'Made'} {path}" for path in missing]
    for edit in changed:
        lines.append(f"{'Would change' if dry_run else 'Changed'} {edit.path}")
        lines += [f"  {change}" for change in edit.changes]
    lines = lines or [f"Nothing to change in {edits[0].path}."]
    if not (undo or dry_run):
        verify = ["counterfoil", "verify", str(own.ledger), "--key", str(own.public_key)]
        how = "recorded, and nothing is stopped" if observe_only else "guarded"
        lines += [f"New sessions of {host} are {how}. To check the receipts:"]
        lines += [f"  {shlex.join(verify)}"]
    elif changed and not dry_run:
        lines.append(f"The key, the ledger and the policy stay in {own.folder}.")
    print("\n".join(map(printable, lines)))
    for warning in (warning for edit in edits for warning in edit.warnings):
        print(printable(f"warning: {warning}"), file=sys.stderr)


def _edits(host: str, settings: Path | None, options: list[str] | None) -> list[Edit]:
    if host in HOSTS:
        return edits_for_agent(HOSTS[host], settings, options)
    if host in MCP_HOSTS:
        return edits_for_servers(host, settings, options)
    raise InputError(f"there is no host called {host!r}; known: {_NAMES}")
