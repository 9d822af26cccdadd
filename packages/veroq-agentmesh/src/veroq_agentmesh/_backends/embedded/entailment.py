"""Entailment models, which say how likely a premise is to imply a claim."""

import os
import threading
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Protocol

from counterfoil_core import InputError
from veroq_agentmesh._backends.protocol import CheckError

if TYPE_CHECKING:
    from veroq_agentmesh._retrieval.search import Related

LIKELY = 0.5
DEFAULT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_DEFAULT_REVISION = "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8"
_WINDOW = 512
_RELATED_WORDS = 4


class Entailment(Protocol):
    """A model of one's own, for `ShieldEvaluator(model=...)`."""

    @property
    def name(self) -> str:
        """What reports and receipts call this model."""

    def judge(self, premise: str, claim: str) -> float:
        """The probability that `premise` implies `claim`."""

    def related(self, words: Sequence[str], vocabulary: Sequence[str]) -> "Related":
        """For each of `words` that it knows, words of `vocabulary` like it. `{}` opts out."""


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
        self._last_vocabulary: Sequence[str] | None = None

    def judge(self, premise: str, claim: str) -> float:
        import torch

        # A tokenizer folds "［SEP］" into "[SEP]", so look at the text as it will.
        premise, claim = (unicodedata.normalize("NFKC", text) for text in (premise, claim))
        with self._lock, torch.inference_mode():
            tokenizer, network, entails = self._loaded
            for special in tokenizer.all_special_tokens:
                # "[SEP]" in a text must stay text, or the text could supply its own premise.
                spaced = f"{special[0]} {special[1:]}"
                premise, claim = premise.replace(special, spaced), claim.replace(special, spaced)
            tokens = tokenizer(claim, add_special_tokens=False, verbose=False)["input_ids"]
            if len(tokens) > _WINDOW // 2 or set(tokenizer.all_special_ids).intersection(tokens):
                return 0.0  # the model has no say on a claim that it cannot read in full
            inputs = tokenizer(
                premise, claim, truncation="only_first", max_length=_WINDOW, return_tensors="pt"
            )
            return float(network(**inputs).logits.softmax(-1)[0, entails])

    def related(self, words: Sequence[str], vocabulary: Sequence[str]) -> "Related":
        """Neighbours among the model's own word vectors, which cost next to nothing to compare."""
        import torch

        with self._lock, torch.inference_mode():
            words, asked = self._vectors(words)
            if self._last_vocabulary is not vocabulary:
                self._known = self._vectors(vocabulary)
                self._last_vocabulary = vocabulary
            vocabulary, known = self._known
            nearest = [(known @ row).topk(min(_RELATED_WORDS, len(vocabulary))) for row in asked]
        return {
            word: [(vocabulary[at], float(alike)) for alike, at in zip(*best, strict=True)]
            for word, best in zip(words, nearest, strict=True)
        }

    def _vectors(self, words: Sequence[str]) -> tuple[list[str], Any]:
        """Those of `words` that are one token, and their unit vectors."""
        import torch

        tokenizer, network, _ = self._loaded
        spelled = tokenizer([f" {word}" for word in words] or [""], add_special_tokens=False)
        pairs = zip(words, spelled["input_ids"], strict=False)
        tokens = {word: ids[0] for word, ids in pairs if len(ids) == 1}
        vectors = network.get_input_embeddings().weight[list(tokens.values())] - self._centre
        return list(tokens), torch.nn.functional.normalize(vectors)

    @cached_property
    def _centre(self) -> Any:
        return self._loaded[1].get_input_embeddings().weight.mean(0)

    @cached_property
    def _loaded(self) -> tuple[Any, Any, int]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
        from transformers.utils import logging

        origin = {"revision": self._revision, "trust_remote_code": False}
        shows_progress = logging.is_progress_bar_enabled()
        logging.disable_progress_bar()
        try:
            tokenizer = AutoTokenizer.from_pretrained(self._location, **origin)
            network = AutoModelForSequenceClassification.from_pretrained(
                self._location, dtype=torch.float32, **origin
            )
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise CheckError(f"the model {self.name} could not be loaded ({cause})") from error
        finally:
            if shows_progress:
                logging.enable_progress_bar()
        labels = {index: label.lower() for index, label in network.config.id2label.items()}
        entails = [index for index, label in labels.items() if label.startswith("entail")]
        if len(entails) != 1:
            raise CheckError(f"the model {self.name} has no label named entailment")
        if network.eval().config.model_type == "deberta-v2":
            _project_positions_once(network.base_model.encoder)
            _finish_the_first_token_only(network.base_model.encoder)
        return tokenizer, network, entails[0]


def _finish_the_first_token_only(encoder: Any) -> None:
    """The classifier reads one token of the last layer, so skip the others. No output changes."""
    encoder.layer[-1].attention.output.register_forward_pre_hook(
        lambda _, states: tuple(state[:, :1] for state in states)
    )


def _project_positions_once(encoder: Any) -> None:
    """DeBERTa projects one constant table of positions in every layer of every call.

    That costs as much as reading 85 more tokens, so keep the results. No output changes.
    """
    if not encoder.relative_attention:
        return
    table = encoder.get_rel_embedding().unsqueeze(0)

    def remembering(project: Callable[[Any], Any]) -> Callable[[Any], Any]:
        projected, first = project(table), table[:, 0]
        # One row tells the table from a text, and comparing them all is slow.
        return lambda states: projected if states[:, 0].equal(first) else project(states)

    for name, layer in encoder.named_modules():
        if name.endswith(("query_proj", "key_proj")):
            layer.forward = remembering(layer.forward)
