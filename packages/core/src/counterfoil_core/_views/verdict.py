"""A verification in plain words, for a reader who has never seen a signature."""

from dataclasses import dataclass
from typing import Literal

from .._verify.result import Verification
from ..wording import counted

_CHECKPOINT = "the signed count and fingerprint of the ledger"
_NOT_A_RECEIPT = (
    *("unreadable", "malformed", "duplicate-member"),
    *("too-large", "too-deep", "unknown-format"),
)
_CAUSES_BY_MEANING = {
    "A receipt was changed": ("bad-signature", "bad-action"),
    "Signed by a key that is not trusted": ("untrusted-key",),
    "Receipts are missing or were moved": ("gap",),
    "An earlier receipt was replaced or removed": ("broken-link", "prefix-changed"),
    "A receipt was repeated or moved": ("out-of-order", "duplicate-id"),
    "A record does not belong here": ("foreign-record", "unchained", "superseded"),
    "A line is not a receipt": _NOT_A_RECEIPT,
    "Sealed receipts are missing": ("truncated",),
    "The receipts are not the sealed ones": ("checkpoint-mismatch",),
    "A checkpoint cannot be trusted": (
        "bad-checkpoint",
        "untrusted-checkpoint",
        "foreign-checkpoint",
    ),
    "The ledger's seal is missing": ("unsealed",),
    "The witnesses do not vouch for this ledger": ("unwitnessed", "bad-cosignature"),
    "No trusted time stamp covers this ledger": ("unstamped",),
}
MEANINGS = {cause: meaning for meaning, causes in _CAUSES_BY_MEANING.items() for cause in causes}
LEAD_NOWHERE = frozenset(_NOT_A_RECEIPT)


@dataclass(frozen=True)
class Check:
    title: str
    holds: bool
    text: str


@dataclass(frozen=True)
class Verdict:
    """`open` is a ledger that verifies, but from which receipts could be missing unseen."""

    state: Literal["sealed", "open", "broken"]
    headline: str
    text: str
    checks: tuple[Check, ...] = ()


def verdict_on(result: Verification) -> Verdict:
    if not result.ok:
        return Verdict("broken", "This ledger is broken. Do not rely on it.", _damage(result))
    if not result.records:
        text = "A trusted key signed a checkpoint of this ledger when it held no receipts."
        return Verdict("sealed", "This ledger is sealed and empty.", text)
    checks = (_signatures(), _order(result), _ending(result))
    verified = f"{counted(result.records, 'receipt')} verified, with no fault."
    if all(check.holds for check in checks):
        headline = "This ledger is intact and sealed."
        return Verdict("sealed", headline, verified, checks + _witnesses(result))
    headline = "These receipts are genuine, but the ledger is not "
    headline += "fully sealed." if result.covered else "sealed."
    text = f"{verified} Others could be missing unseen."
    return Verdict("open", headline, text, checks + _witnesses(result))


def _damage(result: Verification) -> str:
    found = f"Verification found {counted(result.fault_count, 'fault')}."
    if not result.kinds and any(fault.cause == "untrusted-key" for fault in result.faults):
        return f"{found} No trusted key signed any receipt: check that the key below is right."
    return f"{found} Receipts may have been changed, removed, added or put in another order."


def _signatures() -> Check:
    text = "Every receipt was signed by a trusted key, and none has changed since."
    return Check("Signatures hold", True, text)


def _order(result: Verification) -> Check:
    if result.unchained > (result.covered or 0):
        text = "The receipts are not linked to each other, so a deletion or a swap would not show."
        return Check("Order is not proved", False, text)
    text = "No receipt was removed from between the others, slipped in or moved."
    return Check("Order holds", True, text)


def _ending(result: Verification) -> Check:
    if not result.covered:
        text = f"No checkpoint, {_CHECKPOINT}, covers any receipt. A cut at the end would not show."
        return Check("The end is not sealed", False, text)
    receipts = counted(result.records, "receipt")
    covers = f"A checkpoint, {_CHECKPOINT}, covers {result.covered:,} of {receipts}"
    if result.covered < result.records:
        return Check("The end is not sealed", False, f"{covers}. A cut after them would not show.")
    return Check("The end is sealed", True, f"{covers}. None that it covers was cut off.")


def _witnesses(result: Verification) -> tuple[Check, ...]:
    if result.witnessed is None:
        return ()
    vouch = f"The witnesses vouch for {result.witnessed:,} of {counted(result.records, 'receipt')}"
    if result.witnessed < result.records:
        text = f"{vouch}. The key's holder could have rewritten the rest."
        return (Check("Partly witnessed", False, text),)
    return (Check("Witnessed", True, f"{vouch}. Not even the key's holder can rewrite them."),)
