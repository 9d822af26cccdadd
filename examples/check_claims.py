"""An action that is denied because the agent misquoted a figure. No model is needed for that.

Run `counterfoil keygen signing.key` first. The claim's receipt goes to receipts.jsonl.
"""

from counterfoil_core import Ledger, SigningKey
from veroq_agentmesh import ShieldActionGuard, ShieldEvaluator


def main():
    ledger = Ledger("receipts.jsonl", SigningKey.load("signing.key"))
    guard = ShieldActionGuard(shield_evaluator=ShieldEvaluator(model=None, ledger=ledger))
    result = guard.check_with_verification(
        agent_did="did:mesh:writer",
        agent_trust_score=900,
        action="publish",
        output_text="Fourth-quarter revenue was $2.4B.",
        sources=["Fourth-quarter revenue was $2.1B, up 12%."],
    )
    for entry in result.audit_entries:
        print(f"{entry['claim']!r} is {entry['verdict']}")
    print("publish:", "allowed" if result.allowed else "denied")


if __name__ == "__main__":
    main()
