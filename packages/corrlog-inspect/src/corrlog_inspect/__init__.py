"""Signed receipts for the failed samples of an Inspect eval, and an audit of logs against them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._audit.audit import audit, backfill
    from ._model.results import Audit, Backfill, Remark
    from .hooks import CorrlogReceiptHook

__all__ = ["Audit", "Backfill", "CorrlogReceiptHook", "Remark", "audit", "backfill"]

# Names load on use: a dormant hook must not import the core, nor `--help` Inspect.
_MODULES = {
    "Audit": "._model.results",
    "Backfill": "._model.results",
    "CorrlogReceiptHook": ".hooks",
    "Remark": "._model.results",
    "audit": "._audit.audit",
    "backfill": "._audit.audit",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
