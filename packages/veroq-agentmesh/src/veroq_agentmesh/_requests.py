"""From the caller's arguments to a request, within the limits of size."""

from collections.abc import Iterable, Mapping

from counterfoil_core import InputError
from veroq_agentmesh._backends.protocol import CheckError, Request

# The texts of documents, or a mapping from their names to their texts.
Sources = Iterable[str] | Mapping[str, str]

_LONGEST_TEXT = 500_000
_LONGEST_QUESTION = 20_000
_LONGEST_SOURCES = 20_000_000


def request_for(
    text: str, sources: Sources | None, source: str | None, question: str | None
) -> Request:
    """Raises `InputError` for an argument of the wrong type."""
    if not isinstance(text, str):
        raise InputError(f"text must be a string, not {type(text).__name__}")
    if not isinstance(question, str | None):
        raise InputError(f"question must be a string, not {type(question).__name__}")
    if not isinstance(source, str | None):
        # One letter from `sources`: the documents would go to Shield as a model's name.
        raise InputError("source is the name of a model; give documents as sources=[...]")
    if sources is None:
        return Request(text, None, source, question or "")
    if isinstance(sources, Mapping):
        names, documents = tuple(sources), tuple(sources.values())
    else:
        listed = isinstance(sources, Iterable) and not isinstance(sources, str)
        documents = tuple(sources) if listed else (sources,)
        names = ("",) * len(documents)
    if not all(isinstance(one, str) for one in (*names, *documents)):
        raise InputError("sources must be strings, each a document: in a list, or a dict by name")
    return Request(text, documents, source, question or "", names)


def refuse_unusable(request: Request) -> None:
    """Raises `CheckError` for a request that is too large, or whose sources are empty."""
    if len(request.text) > _LONGEST_TEXT:
        raise CheckError(f"the text is over the limit of {_LONGEST_TEXT:,} characters")
    if len(request.question) > _LONGEST_QUESTION:
        raise CheckError(f"the question is over the limit of {_LONGEST_QUESTION:,} characters")
    if request.sources is None:
        return
    if sum(map(len, request.sources)) > _LONGEST_SOURCES:
        raise CheckError(f"the sources are over the limit of {_LONGEST_SOURCES:,} characters")
    if not any(map(str.strip, request.sources)):
        raise CheckError("the sources are empty, so there is nothing to check against")
