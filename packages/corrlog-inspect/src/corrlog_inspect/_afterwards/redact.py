"""Signing a copy of a log that lacks some of its text, for publishing."""

import getpass
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from tempfile import TemporaryDirectory

from inspect_ai.log import read_eval_log, write_eval_log

from counterfoil_core import InputError, Signer

from .._audit.ledger import Checkpoints, Keys
from .._audit.standing import standing_of
from .._logs.finding import Location, find_log, reading
from .._logs.scan import Scan, scanned
from .._model.header import plan_of, unequal
from .._model.options import Options
from .._model.results import Amendment
from .._record.drafts import new_salt
from .blanking import blanked
from .desk import Redaction, open_desk, signed_edition


def redact(
    log: Location,
    receipts: Location,
    key: Signer,
    *,
    texts: str | Iterable[str],
    output: Location,
    reason: str = "redacted for publishing",
    by: str | None = None,
    keys: Keys = (),
    checkpoints: Checkpoints = (),
    witnesses: Iterable[Location] | None = None,
    timestamp_authority: str | None = None,
) -> Amendment:
    """Write a copy of a log to `output` with each of `texts` blanked out, and sign it.

    Raises `EvidenceError` if the log does not pass its audit, and `InputError` if a text is in a
    score's value or in a name that the ledger holds. Then nothing is written or signed.
    """
    options = Options.checked(texts=texts, reason=reason, by=by)
    name, target = find_log(log), os.fspath(output)
    if not options.texts:
        raise InputError("name at least one text to redact")
    if any(text in (by or "") or text in reason for text in options.texts):
        raise InputError("the reason and the name go into the ledger, so they cannot hold the text")
    if not target.endswith((".eval", ".json")) or "://" in target or os.path.lexists(target):
        raise InputError(f"{target} must be a new local file whose name ends in .eval or .json")
    with (
        scanned([name]) as (original,),
        open_desk(
            receipts, key, keys, checkpoints, options.rules, witnesses, timestamp_authority
        ) as desk,
        TemporaryDirectory() as folder,
    ):
        base = signed_edition(standing := standing_of(original, desk.signed))
        desk.preview([original], signing=False)
        with reading(name):
            whole = read_eval_log(name, resolve_attachments="full")
        result = blanked(whole, options.texts, desk.signed.old.speak_of(original))
        write_eval_log(result.log, draft := os.path.join(folder, os.path.basename(target)))
        copy = Scan(draft, original.shelf)
        if (copy.attempt, copy.figures) != (original.attempt, original.figures):
            raise InputError("the text is in the name of the task, the model or a metric")
        if plan_of(copy.header) != plan_of(original.header):
            raise InputError(
                "the text is in the eval's plan, which the ledger holds in plain words: its "
                "commit, or the name of its dataset, a solver, a scorer or a role's model"
            )
        salt = new_salt() if result.in_header else base.salt or ""
        changed = unequal(original.parts, copy.parts)
        changed += ["reductions"] * (original.contents.reductions != copy.contents.reductions)
        redaction = Redaction(salt, changed, result.samples, standing.unlike)
        by = by or getpass.getuser()
        desk.add_amendment(copy, base, "redacted", by, reason, redaction=redaction)
        desk.preview([copy], signing=False)
        os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
        shutil.move(draft, target)
        try:
            desk.sign()
        except BaseException:
            with suppress(OSError):
                os.remove(target)
            raise
        return desk.newest_amendment(copy)
