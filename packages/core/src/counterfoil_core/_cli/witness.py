"""`counterfoil witness`."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from .._errors import InputError
from .._keys.public import pin
from .._keys.secret import SigningKey
from .._keys.sources import checked_signer, load_signer
from ..commands import JsonOption, print_json
from ..wording import counted


def witness(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Where the witness keeps its key and memory.")
    ] = Path("witness"),
    keys: Annotated[
        list[str] | None,
        typer.Option("--key", metavar="PUBLIC", help="Witness every ledger of this key. Repeats."),
    ] = None,
    name: Annotated[
        str, typer.Option(metavar="NAME", help="What its cosignatures are called.")
    ] = "counterfoil-witness",
    listen: Annotated[str, typer.Option(metavar="HOST:PORT")] = "127.0.0.1:7380",
    key_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Its signing key. Default: one made in FOLDER."),
    ] = None,
    listing: Annotated[
        bool, typer.Option("--list", help="List the ledgers seen so far, and exit.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Serve a witness that cosigns one history of each ledger. Prints a policy that trusts it."""
    database = folder.expanduser().absolute() / "witness.sqlite"
    if listing:
        _list(database, keys, as_json)
    else:
        _serve(database, keys or [], name, listen, key_file)


def _list(database: Path, keys: list[str] | None, as_json: bool) -> None:
    from .._witness.memory import Memory

    if not database.exists():
        raise InputError(f"no witness has run in {database.parent}")
    wanted = pin(keys) if keys else None
    seen = [row for row in Memory(str(database)).ledgers() if not wanted or row["key"] in wanted]
    if as_json:
        print_json(seen)
        return
    for row in seen:
        print(
            f"{row['key']}  {row['origin']}  {row['first_seen']} to {row['last_seen']}  "
            f"{counted(row['size'], 'record')}"
        )
    print(f"{counted(len({row['origin'] for row in seen}), 'ledger')} seen.", file=sys.stderr)


def _serve(database: Path, keys: list[str], name: str, listen: str, key_file: Path | None) -> None:
    import socket
    from ipaddress import ip_address

    from waitress.server import create_server

    from .._witness.memory import Memory
    from .._witness.server import MAX_REQUEST_BYTES, WitnessServer

    if not keys:
        raise InputError("a witness needs --key PUBLIC: the key whose ledgers it cosigns")
    if not (found := re.fullmatch(r"\[?(.+?)\]?:([0-9]{1,5})", listen)) or int(found[2]) > 65535:
        raise InputError("--listen takes HOST:PORT, like 127.0.0.1:7380")
    pinned, memory = pin(keys), Memory(str(database))
    database.parent.mkdir(parents=True, exist_ok=True)
    own_key = database.with_name("witness.key")
    if own_key.exists() and not database.exists():
        # With its key and without its memory, a witness would cosign a second history.
        raise InputError(f"{own_key} is there and {database.name} is gone; restore it")
    memory.create()
    key = load_signer(key_file) if key_file else SigningKey.load_or_generate(own_key)
    application = WitnessServer(name, checked_signer(key), pinned.values(), memory)
    family = socket.AF_INET6 if ":" in found[1] else socket.AF_INET
    listener = socket.create_server((found[1], int(found[2])), family=family)
    server = create_server(
        application,
        sockets=[listener],
        max_request_body_size=MAX_REQUEST_BYTES,
        connection_limit=500,
        channel_timeout=20,
    )
    url = f"http://{listen.rpartition(':')[0]}:{listener.getsockname()[1]}"
    # An address that stands for every interface is none that a writer could use.
    where = "" if ip_address(listener.getsockname()[0]).is_unspecified else f" {url}"
    print(f"witness {name} {application.verifier_key}{where}\nquorum {name}", flush=True)
    print(f"Witnessing the ledgers of {counted(len(pinned), 'key')} at {url}.", file=sys.stderr)
    server.run()
