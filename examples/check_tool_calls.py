"""Two tool results, of which one is an error.

Run `counterfoil keygen signing.key` first. The verdicts' receipts go to receipts.jsonl.
"""

from correctover_ibex import CorrectoverIbexVerifier, VerificationRequest
from counterfoil_core import Ledger, SigningKey

CALLS = [
    ({"order_id": "A-17"}, {"order_id": "A-17", "total": 90}),
    ({"order_id": "A-18"}, {"error": "503 Service Unavailable"}),
]


def main():
    ledger = Ledger("receipts.jsonl", SigningKey.load("signing.key"))
    verifier = CorrectoverIbexVerifier(ledger=ledger)
    for arguments, output in CALLS:
        result = verifier.verify(VerificationRequest("get_order", arguments, output))
        print(f"get_order({arguments}): {result.ibex_decision}")


if __name__ == "__main__":
    main()
