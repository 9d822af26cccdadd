"""What backfill, amend and redact share: nothing is signed unless an audit would then pass."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from inspect_ai.log import EvalSample

from counterfoil_core import (
    Entry,
    EvidenceError,
    InputError,
    Ledger,
    LedgerError,
    PublicKey,
    Signer,
    open_ledger,
)

from .._audit.amendments import described
from .._audit.comparing import Comparison
from .._audit.examination import Examination
from .._audit.failures import rules_for, unreceipted
from .._audit.ledger import UNSEALED, Checkpoints, Keys, verified
from .._audit.signed import Signed
from .._audit.standing import Standing
from .._logs.files import read_log
from .._logs.finding import Location, reading
from .._logs.scan import Scan
from .._model.header import unequal
from .._model.questions import Tagger
from .._model.records import AMENDMENT, Change, Draft
from .._model.results import Amendment, Audit
from .._model.rows import Row, Salts, scores_row
from .._model.rules import Rules
from .._model.values import Json, escaped
from .._record import drafts


class Redaction(NamedTuple):
    """The header's salt, what was redacted in it and in each sample, and `Edition.unlike`."""

    salt: str
    header: list[str]
    samples: dict[str, list[str]]
    unlike: list[str]


class Desk:
    """Holds drafts as if they were in the ledger, until they are all signed or all dropped."""

    def __init__(self, ledger: Ledger, key: Signer, signed: Signed, rules: Rules) -> None:
        self.ledger = ledger
        self.signed = signed
        self.receipts = 0
        self._key = key
        self._rules = rules
        self._entries: list[Entry] = []

    def add(self, new: Iterable[Draft]) -> None:
        for draft in list(new):
            self._entries.append(draft.entry())
            self.signed.stage(draft, str(self._key.public_key))

    def add_end(self, scan: Scan, salt: str) -> None:
        self.add(drafts.end_drafts(scan, salt, Tagger(self._key), replayed=True))

    def rules_for(self, standing: Standing) -> Rules:
        return rules_for(standing.scan, list(standing.sources), self.signed, self._rules)

    def add_receipts(self, standing: Standing) -> None:
        """A receipt for each sample with a failure that none names yet."""
        scan, rules = standing.scan, self.rules_for(standing)
        found = ((logged.row, unreceipted(logged, rules, self.signed)) for logged in scan.samples())
        missing = {row.uuid: failures for row, failures in found if failures}

        def draft(sample: Json, _: str | None) -> None:
            row = scores_row(sample, scan.attempt.task_id, Salts.of(sample))
            if failures := missing.pop(row.uuid, None):
                logged = EvalSample.model_validate(sample, context={"deserializing": True})
                self.add([drafts.receipt_draft(scan.attempt, row, failures, logged, rules, "log")])
                self.receipts += 1

        if missing:
            with reading(scan.name):
                read_log(scan.name, draft)

    def add_amendment(
        self,
        scan: Scan,
        base: Comparison,
        change: Change,
        by: str,
        reason: str,
        *,
        excuses: bool = False,
        redaction: Redaction | None = None,
    ) -> None:
        edition, salt = base.edition, base.salt or ""
        changed = unequal(edition.header, scan.digests(salt))
        salt, changed, redacted, unlike = redaction or Redaction(salt, changed, {}, edition.unlike)

        def new_rows() -> Iterator[Row]:
            for row in drafts.locked_rows(scan, salt):
                before = self.signed.shelf.get(edition.edition, row.uuid)
                if not (before and before.agrees(row)):
                    row.redacted = redacted.get(row.uuid, [])
                    yield row

        moved = zip(edition.figures[:1], scan.figures, strict=False)
        figures = "".join(f": {old} became {new}" for old, new in moved if old != new)
        members = {
            "base": edition.edition,
            "change": change,
            "earlier": edition.changes,
            "by": escaped(by),
            "reason": escaped(reason),
            "before": drafts.stated(edition.figures),
            "changed": changed,
            "excuses": excuses,
            "unlike": unlike,
            "kept": edition.kept,
            "summary": f"The log of {scan.attempt.task} was {change} after its run{figures}.",
        }
        replayed = edition.replayed or change != "redacted"
        self.add(drafts.edition_drafts(scan, salt, new_rows(), AMENDMENT, members, replayed))

    def preview(self, scans: Sequence[Scan], signing: bool = True) -> Audit:
        """The audit as it would be. Raises `EvidenceError` if it would find a fault."""
        result = Examination(scans, self.signed, self._rules, signing).audit()
        if faults := [fault for fault in result.faults if fault.cause != "unfinished"]:
            raise refusal("the logs were changed", faults)
        return result

    def newest_amendment(self, scan: Scan) -> Amendment:
        amendment = self.signed.trails[scan.attempt.eval_id].amendments[-1]
        return described(amendment, self.signed, applied=True)

    def sign(self) -> None:
        if self.signed.last_key not in (None, str(self._key.public_key)):
            # It verified, so the caller named it as an earlier key.
            self.ledger.change_key(self.signed.last_key or "")
        self.ledger.append_many(self._entries)
        self.ledger.checkpoint()


@contextmanager
def open_desk(
    receipts: Location,
    key: Signer,
    keys: Keys,
    checkpoints: Checkpoints,
    rules: Rules,
    witnesses: Iterable[Location] | None,
    authority: str | None,
) -> Iterator[Desk]:
    """A desk on a ledger that is fit to extend and seal. A new ledger is started."""
    trusted = [key.public_key, *([keys] if isinstance(keys, PublicKey | str) else keys)]
    kept = list(checkpoints)
    ledger = open_ledger(receipts, key, witnesses=witnesses, timestamp_authority=authority)
    with ledger, ExitStack() as stack:
        try:
            signed, verification = stack.enter_context(verified(receipts, trusted, kept))
        except (InputError, LedgerError):
            if kept:
                raise
            # Nothing could be read. Sealing starts a new ledger, and refuses one that was lost.
            ledger.checkpoint()
            signed, verification = stack.enter_context(verified(receipts, trusted, kept))
        if not verification.ok:
            raise refusal("the ledger does not verify", verification.faults)
        was_sealed = signed.trails or any(receipt.digests for receipt in signed.old.receipts)
        if verification.covered is None and was_sealed:
            raise refusal(UNSEALED, ["restore the checkpoint, or run `counterfoil checkpoint`"])
        yield Desk(ledger, key, signed, rules)


def refusal(reason: str, details: Iterable[object]) -> EvidenceError:
    first, *others = details
    more = f"; and {len(others):,} more, which `corrlog-inspect audit` lists" if others else ""
    return EvidenceError(f"nothing was signed, because {reason}: {first}{more}", "not-backfilled")


def signed_edition(standing: Standing) -> Comparison:
    if not (standing.comparison and standing.comparison.salt):
        raise refusal(
            "the ledger has no record of this log as a whole",
            [f"{standing.scan.name}: first sign the unchanged log with `corrlog-inspect backfill`"],
        )
    return standing.comparison
