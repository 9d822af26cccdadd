"""What the dataset gave a sample, so that attempts on different data can be told apart."""

import hmac
from string import ascii_uppercase

from counterfoil_core import Signer

from .values import Json, present, short

# Not its ID, which shuffling may change, nor its sandbox, which names a path on one machine.
_CONTENT = ("input", "target", "choices", "metadata", "files", "setup")
# No record or checkpoint can be spelled like this.
_KEY_MESSAGE = b"corrlog-inspect: the key of the tags of datasets, version 1"


def question_of(sample: Json) -> Json:
    """Solvers change a sample's metadata, so its first events say best what it was given."""
    inits = (e["sample"] for e in sample.get("events") or () if e.get("event") == "sample_init")
    given = next(inits, sample)
    question = present({name: given.get(name) for name in _CONTENT})
    if isinstance(messages := question.get("input"), list):
        question["input"] = [present({**message, "id": None}) for message in messages]
    if choices := sample.get("choices"):
        # Many tasks shuffle their choices each time that they load.
        lettered = dict(zip(ascii_uppercase, choices, strict=False))
        target = sample.get("target") or []
        targets = [target] if isinstance(target, str) else target
        question["choices"] = sorted(choices)
        question["target"] = sorted(lettered.get(letter, letter) for letter in targets)
    return question


class Tagger:
    """Makes a digest of data fit for the ledger.

    Equal data gets an equal tag under one signing key, and without the key none confirms a guess.
    """

    def __init__(self, key: Signer) -> None:
        # An Ed25519 signature is the same every time, wherever the key is held.
        self._secret = key.sign(_KEY_MESSAGE)

    def __call__(self, digest: str) -> str:
        return short(hmac.digest(self._secret, digest.encode(), "sha256"), 12)
