"""The records that release 0.3.0 and the published `corrlog-inspect` wrote."""

from collections.abc import Collection, Iterator
from typing import Any

from ..._logs.scan import Scan
from ..._model.receipt_digests import VERSION
from ..._model.records import SAMPLE
from ..._model.statements import SampleReceipt, Statement

_RULES_TYPE = "eval.failure_rules"


class OldRecords:
    def __init__(self) -> None:
        self.receipts: list[SampleReceipt] = []
        self.by_lineage: dict[str, list[Statement]] = {}
        self.lineage_of_eval: dict[str, str] = {}
        self._by_sample: dict[str, list[SampleReceipt]] = {}

    def add(self, kind: object, members: dict[str, Any], is_correction: bool) -> None:
        digests = members.get("digests")
        if isinstance(digests, dict) and digests.get("version") != VERSION:
            del members["digests"]
        statement: Statement
        if kind == SAMPLE and is_correction:
            statement = receipt = SampleReceipt.model_validate(members)
            self.receipts.append(receipt)
            self._by_sample.setdefault(receipt.sample_id, []).append(receipt)
        elif kind == _RULES_TYPE:
            statement = Statement.model_validate(members)
        else:
            return
        # `[*]` was no wildcard when these were signed, so such a rule gave no receipt.
        statement.failure_rules = without_wildcards(statement.failure_rules)
        self.by_lineage.setdefault(statement.lineage, []).append(statement)
        self.lineage_of_eval[statement.eval_id] = statement.lineage

    def of_sample(self, uuid: str) -> list[SampleReceipt]:
        return self._by_sample.get(uuid, [])

    def rules_of(self, lineages: Collection[str]) -> Iterator[str]:
        statements = (s for lineage in lineages for s in self.by_lineage.get(lineage, ()))
        return (text for statement in statements for text in statement.failure_rules)

    def speak_of(self, scan: Scan) -> bool:
        attempt = scan.attempt
        return bool(self.by_lineage) and (
            attempt.task_id in self.by_lineage
            or attempt.eval_id in self.lineage_of_eval
            or any(row.uuid in self._by_sample for row in scan.shelf.rows(scan.group))
        )


def without_wildcards(rules: list[str]) -> list[str]:
    return [rule for text in rules for rule in text.split(",") if "[*]" not in rule]
