"""Writes what a user of a release would have stored. Run it under that release, in an empty folder.

`released/` holds what commit 95aaee8 wrote. Those files are never written again.
"""

import json
import os
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

from correctover_ibex import (
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    VerificationRequest,
    export_proof,
)
from correctover_ibex.integrations import verified
from counterfoil_core import Ledger, SigningKey, prove
from veroq_agentmesh import ShieldEvaluator

SEED = bytes(range(32))
POLICY = {
    "caller_identity": "agent:support",
    "severities": {"structure.empty": "block", "cost.*": "warn"},
    "rules": [{"id": "integrity.internal_host", "summary": "Internal.", "pattern": r"\.corp\b"}],
    "tools": {"count": {"schema_rules": {"schema": {"type": "integer"}}}},
}
REQUESTS = [
    VerificationRequest("add", {"a": 2.5, "b": 3}, 5.5),
    VerificationRequest("get_order", {"order_id": 7}, {"order_id": 8}, tool_call_id="call_1"),
    VerificationRequest("fetch", {"url": "é"}, "see db.corp", latency_ms=12.5, token_usage=20_000),
    VerificationRequest("count", {}, "many", agent_role="clerk", model_name="m", cost_usd=0.25),
    VerificationRequest("search", {"query": "tides"}, "", forbidden_patterns=["x+y"]),
    VerificationRequest("run", {}, "boom", is_error=True),
]


def run_eval(log_format):
    outputs = [ModelOutput.from_content("mockllm", text) for text in ("Paris", "Sydney")]
    for output in outputs:
        output.usage = ModelUsage()
    samples = [
        Sample("France?", target="Paris", id="France"),
        Sample("Australia?", target="Canberra", id="Australia"),
    ]
    [log] = eval(
        Task(samples, scorer=match(), name=f"capitals_{log_format}"),
        model=get_model("mockllm/model", custom_outputs=outputs),
        max_samples=1,
        log_dir=".",
        log_format=log_format,
        display="none",
    )
    Path(log.location).rename(f"capitals.{log_format}")


def check_calls(ledger):
    for config in (CorrectoverIbexConfig(), CorrectoverIbexConfig.from_dict(POLICY)):
        verifier = CorrectoverIbexVerifier(config, ledger=ledger)
        for request in REQUESTS:
            yield export_proof(request, verifier.verify(request))
    action = verifier.freeze("pay", {"usd": 5}, authorization_deadline="2999-01-01T00:00:00Z")
    for usd in (5, 50):
        request = VerificationRequest("pay", {"usd": usd}, "paid")
        yield export_proof(request, verifier.verify(request, action=action, depth="D3"))


def main():
    os.environ.update(CORRLOG_SIGNING_KEY=SEED.hex(), CORRLOG_RECEIPTS_PATH="receipts.jsonl")
    run_eval("json")
    run_eval("eval")

    ledger = Ledger("receipts.jsonl", SigningKey(SEED))
    proofs = [json.dumps(proof) + "\n" for proof in check_calls(ledger)]
    Path("verdict-proofs.jsonl").write_text("".join(proofs))

    @verified(CorrectoverIbexVerifier(ledger=ledger), observe_only=True)
    def get_order(order_id):
        return {"order_id": 8}

    get_order(7)
    report = ShieldEvaluator(model=None, ledger=ledger).evaluate(
        "Revenue was $2.1B. Profit was $9M. The moon is hollow.",
        sources=["Revenue was $2.1B. Profit was $5M."],
    )
    ledger.checkpoint()
    proof = prove("receipts.jsonl", report.audit_entries[1].receipt_id)
    Path("claim.tlog-proof").write_text(proof)


if __name__ == "__main__":
    main()
