"""Signed records of an Inspect eval, and an audit that confirms its figures from its log."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._afterwards.amend import amend
    from ._afterwards.backfill import backfill
    from ._afterwards.redact import redact
    from ._audit.audit import audit
    from ._model.figures import Counts, Figure
    from ._model.remark import Remark
    from ._model.results import Amendment, AttemptReport, Audit, Backfill
    from ._proof import ProvenSample, prove_sample, verify_sample
    from .hooks import CorrlogReceiptHook

__all__ = [
    "Amendment",
    "AttemptReport",
    "Audit",
    "Backfill",
    "CorrlogReceiptHook",
    "Counts",
    "Figure",
    "ProvenSample",
    "Remark",
    "amend",
    "audit",
    "backfill",
    "prove_sample",
    "redact",
    "verify_sample",
]

# Names load on use: a dormant hook must not import the core, nor `--help` Inspect.
_MODULES = {
    "._afterwards.amend": ["amend"],
    "._afterwards.backfill": ["backfill"],
    "._afterwards.redact": ["redact"],
    "._audit.audit": ["audit"],
    "._model.figures": ["Counts", "Figure"],
    "._model.remark": ["Remark"],
    "._model.results": ["Amendment", "AttemptReport", "Audit", "Backfill"],
    "._proof": ["ProvenSample", "prove_sample", "verify_sample"],
    ".hooks": ["CorrlogReceiptHook"],
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
