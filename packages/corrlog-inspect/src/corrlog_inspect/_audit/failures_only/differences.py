"""How one sample in a log differs from its receipt."""

from dataclasses import dataclass, field

from counterfoil_core import lossless

from ..._model.attempt import Attempt
from ..._model.rules import still_holds
from ..._model.statements import SampleReceipt
from ..._model.values import plain
from .logs import Outcome


@dataclass
class Differences:
    fields: list[str] = field(default_factory=list)
    changed_scores: dict[str, list[str]] = field(default_factory=dict)
    removed_scores: list[str] = field(default_factory=list)
    added_scores: list[str] = field(default_factory=list)

    @property
    def intact(self) -> bool:
        return not (self.fields or self.changed_scores or self.removed_scores)


def differences(receipt: SampleReceipt, attempt: Attempt, outcome: Outcome) -> Differences:
    found = Differences(fields=_changed_identity(receipt, attempt, outcome))
    signed, logged = receipt.digests, outcome.digests
    if signed is not None and signed.salt == logged.salt:
        found.fields += _unequal(signed.fields, logged.fields)
        for scorer, parts in signed.scores.items():
            if scorer not in logged.scores:
                found.removed_scores.append(scorer)
            elif changed := _unequal(parts, logged.scores[scorer]):
                found.changed_scores[scorer] = changed
        found.added_scores = [scorer for scorer in logged.scores if scorer not in signed.scores]
        return found
    if signed is not None:
        # The first message was replaced. Without its ID no digest can be compared.
        found.fields.append("messages")
    for scorer, value in receipt.failing_scorers.items():
        if scorer not in outcome.scores:
            found.removed_scores.append(scorer)
        elif not still_holds(lossless(plain(outcome.scores[scorer])), value):
            found.changed_scores[scorer] = ["value"]
    return found


def _changed_identity(receipt: SampleReceipt, attempt: Attempt, outcome: Outcome) -> list[str]:
    changed = {"model": receipt.model != attempt.model, "epoch": receipt.epoch != outcome.epoch}
    if receipt.task_id is not None:
        same_attempt = receipt.eval_id == attempt.eval_id
        changed |= {
            "task": receipt.task != attempt.task,
            "created": same_attempt and receipt.eval_created != attempt.created,
            "id": receipt.dataset_sample_id != outcome.id,
            "error": receipt.errored != outcome.errored,
        }
    return [name for name, differs in changed.items() if differs]


def _unequal(signed: dict[str, str], logged: dict[str, str]) -> list[str]:
    return [name for name, digest in logged.items() if signed.get(name) != digest]
