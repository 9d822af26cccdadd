"""The page's markup, style and script, put together under a content security policy."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from urllib.parse import urlencode

import jinja2

from ..wording import counted, printable
from .evals import shown
from .steps import Outcome
from .text import spelled, visible
from .verdict import LEAD_NOWHERE, MEANINGS

# From the foot of a timeline bar to its top.
_OUTCOMES = {
    Outcome.FAILED: ("Failed", "Failed a check, or was denied"),
    Outcome.OVERRIDE: ("Overrides", "Did not pass, yet was let through"),
    Outcome.UNRESOLVED: ("Unresolved", "Held, or a check could not decide"),
    Outcome.APPROVED: ("Approved", "Held, and then approved"),
    Outcome.PASSED: ("Passed", "A result or claim passed its check"),
    Outcome.ALLOWED: ("Allowed", "A call was allowed to run"),
    Outcome.RECORDED: ("Recorded", "Bookkeeping, and not a check"),
}
_STYLES = ("base", "figures", "lists", "run", "small")
_SCRIPTS = (
    "elements",
    "address",
    "data",
    "search",
    "pager",
    "receipts",
    "runs",
    "sequence",
    "dialog",
    "main",
)


def render(**values: object) -> Iterator[str]:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        figure="{:,}".format,
        hash_source=_hash_source,
        printable=printable,
        shown=shown,
        spelled=spelled,
        visible=visible,
    )
    return environment.get_template("report.html").generate(
        address=_address,
        explained=_OUTCOMES,
        meanings=MEANINGS,
        lead_nowhere=LEAD_NOWHERE,
        style="\n".join(_asset(f"style/{part}.css") for part in _STYLES),
        script="\n".join(_asset(f"script/{part}.js") for part in _SCRIPTS),
        **values,
    )


def _address(view: str, **parameters: object) -> str:
    """As address.js reads it."""
    return f"#{view}?{urlencode(parameters)}"


def _asset(path: str) -> str:
    assets = files("counterfoil_core._views").joinpath("assets")
    return assets.joinpath(*path.split("/")).read_text(encoding="utf-8")


def _hash_source(text: str) -> str:
    """How a content security policy names the one inline script or style that may run."""
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
