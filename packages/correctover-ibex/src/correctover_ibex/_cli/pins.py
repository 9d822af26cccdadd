"""The commands that show and accept the tool definitions that a proxy holds."""

import difflib
import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from correctover_ibex._proxy.pins import Pin, Pins, pinned_part
from correctover_ibex._state_folder import default_state_folder
from counterfoil_core import InputError
from counterfoil_core.commands import JsonOption, print_json
from counterfoil_core.wording import printable

StateOption = Annotated[
    Path | None, typer.Option("--state", metavar="DIR", help="The proxy's --state, if it has one.")
]


def _lines(pin: Pin | None) -> list[str]:
    shown = pinned_part(pin.definition) if pin else None
    return (
        json.dumps(shown, indent=2, sort_keys=True, ensure_ascii=False).split("\n") if pin else []
    )


def pins(state: StateOption = None, as_json: JsonOption = False) -> None:
    """Show the tool definitions that a proxy holds, and how each differs from its pin.

    Exits 1 if any is held.
    """
    store = Pins(state or Path(default_state_folder()))
    held, pinned = store.every("held"), len(store.every("pin"))
    if as_json:
        described = [
            {"id": p.id, "server": p.server, "tool": p.tool, "rules": p.rules}
            | {"offered": p.definition, "pinned": (old := store.pinned(p.key)) and old.definition}
            for p in held
        ]
        print_json({"pinned": pinned, "held": described})
        raise typer.Exit(1 if held else 0)
    for pin in held:
        why = f"breaks {', '.join(pin.rules)}" if pin.rules else "has changed"
        before = _lines(store.pinned(pin.key))
        changes = list(difflib.unified_diff(before, _lines(pin), lineterm=""))[2:]
        lines = [f"{pin.id}  {pin.tool} of {pin.server} {why}", *changes, ""]
        print("\n".join(map(printable, lines)))
    print(f"{pinned:,} pinned, {len(held):,} held")
    if held:
        where = f" --state {shlex.quote(str(state))}" if state else ""
        ids = " ".join(pin.id for pin in held)
        print(f"To accept what is shown above: correctover-ibex accept{where} {ids}")
    raise typer.Exit(1 if held else 0)


def accept(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="As `pins` shows them.")],
    state: StateOption = None,
) -> None:
    """Accept held tool definitions. An ID stands for exactly the text that `pins` showed."""
    store = Pins(state or Path(default_state_folder()))
    held = {pin.id: pin for pin in store.every("held")}
    if unknown := [each for each in ids if each not in held]:
        raise InputError(
            f"no held definition has the ID {unknown[0]}; the server may have changed it again. "
            "See: correctover-ibex pins"
        )
    for pin in (held[each] for each in dict.fromkeys(ids)):
        store.accept(pin)
        print(printable(f"Accepted {pin.tool} of {pin.server}."))
