"""Entailment models: whether a premise implies a claim, contradicts it, or does neither."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib.util import find_spec
from typing import Any, Protocol

from counterfoil_core import InputError
from veroq_agentmesh._backend import CheckError

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_DEFAULT_REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
_WINDOW = 512
_BATCH = 8
# Padding a batch to its longest member must cost less than another call would.
_MOST_PADDING = 48


class Entailment(Protocol):
    """A model of one's own, for `ShieldEvaluator(model=...)`."""

    @property
    def name(self) -> str:
        """What reports and receipts call this model."""

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        """For each premise and claim, the probabilities of entailment and of contradiction."""


@lru_cache(maxsize=2)
def load_model(name: str, revision: str | None) -> Entailment:
    """A model by hub name or folder. Evaluators share it, and its weights are read on first use."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(
            "the entailment model needs the extra veroq-agentmesh[local]; install it, or check "
            "without a model (model=None or --model none)"
        )
    return _Classifier(name, revision or (_DEFAULT_REVISION if name == DEFAULT_MODEL else None))


class _Classifier:
    """A sequence classifier on transformers, on the CPU."""

    def __init__(self, location: str, revision: str | None) -> None:
        self._location, self._revision = os.path.expanduser(location), revision
        # A folder's path stays out of receipts, which are meant to be handed to others.
        is_folder = os.path.isdir(self._location)
        self.name = os.path.basename(os.path.abspath(self._location)) if is_folder else location
        if revision:
            self.name += f"@{revision}"
        self._lock = threading.Lock()

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        import torch

        odds = [(0.0, 0.0)] * len(pairs)
        with self._lock, torch.inference_mode():
            tokenizer, network, entails, contradicts = self._loaded
            encoded = {
                place: tokenizer(premise, claim, truncation="only_first", max_length=_WINDOW)
                for place, (premise, claim) in enumerate(pairs)
                if _is_readable(tokenizer, claim)
            }
            for batch in _batches({place: len(e["input_ids"]) for place, e in encoded.items()}):
                inputs = tokenizer.pad([encoded[place] for place in batch], return_tensors="pt")
                rows = network(**inputs).logits.softmax(-1).tolist()
                for place, row in zip(batch, rows, strict=True):
                    odds[place] = (row[entails], sum(row[label] for label in contradicts))
        return odds

    @cached_property
    def _loaded(self) -> tuple[Any, Any, int, list[int]]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        origin = {"revision": self._revision, "trust_remote_code": False}
        try:
            # "[SEP]" in a text must stay text, or the text could supply its own premise.
            tokenizer = AutoTokenizer.from_pretrained(
                self._location, split_special_tokens=True, **origin
            )
            network = AutoModelForSequenceClassification.from_pretrained(
                self._location, dtype=torch.float32, **origin
            )
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise CheckError(f"the model {self.name} could not be loaded ({cause})") from error
        labels = {index: label.lower() for index, label in network.config.id2label.items()}
        entails = [index for index, label in labels.items() if label.startswith("entail")]
        if len(entails) != 1:
            raise CheckError(f"the model {self.name} has no label named entailment")
        contradicts = [index for index, label in labels.items() if label.startswith("contradict")]
        return tokenizer, network.eval(), entails[0], contradicts


def _is_readable(tokenizer: Any, claim: str) -> bool:
    """Whether the model would see all of `claim`. It gets no say on any other."""
    tokens = tokenizer(claim, add_special_tokens=False, verbose=False)["input_ids"]
    return len(tokens) <= _WINDOW // 2 and tokenizer.unk_token_id not in tokens


def _batches(lengths: dict[int, int]) -> list[list[int]]:
    batches: list[list[int]] = []
    for place in sorted(lengths, key=lambda place: -lengths[place]):
        last = batches[-1] if batches else []
        if 0 < len(last) < _BATCH and lengths[last[0]] - lengths[place] <= _MOST_PADDING:
            last.append(place)
        else:
            batches.append([place])
    return batches
