"""An output guardrail for the OpenAI Agents SDK."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from counterfoil_core import InputError
from veroq_agentmesh._reports.report import ShieldContentReport
from veroq_agentmesh._requests import Sources
from veroq_agentmesh.evaluator import ShieldEvaluator

if TYPE_CHECKING:
    from agents import OutputGuardrail

__all__ = ["create_veroq_guardrail"]

# A string with this many words is a statement. A shorter one needs its field's name.
_WORDS_IN_A_STATEMENT = 4


def create_veroq_guardrail(
    *,
    api_key: str | None = None,
    min_confidence: float | None = None,
    block_on_contradiction: bool = True,
    max_claims: int = 5,
    name: str = "veroq_shield",
    sources: Sources | Callable[[Any], Sources | Awaitable[Sources]] | None = None,
    question: str | Callable[[Any], str | None] | None = None,
    run_id: str | Callable[[Any], str | None] | None = None,
    evaluator: ShieldEvaluator | None = None,
    **settings: Any,
) -> "OutputGuardrail[Any]":
    """A guardrail that trips unless the output passes. Its `output_info` is the report's dict.

    `sources` are documents, or a function that takes the run's context and returns them.
    `question`, and `run_id` for the receipts, are likewise strings or functions of the context.
    Give an `evaluator`, or the `settings` of one, such as `model` and `ledger`.
    """
    try:
        from agents import GuardrailFunctionOutput, OutputGuardrail
    except ImportError as error:
        raise ImportError("the guardrail needs the extra veroq-agentmesh[openai-agents]") from error
    published = (api_key, max_claims, min_confidence, block_on_contradiction)
    if evaluator is not None and (settings or published != (None, 5, None, True)):
        raise InputError("give the guardrail an evaluator or the settings of one, not both")
    checker = evaluator or ShieldEvaluator(
        api_key=api_key,
        max_claims=max_claims,
        accuracy_threshold=min_confidence,
        block_on_contradiction=block_on_contradiction,
        **settings,
    )
    if isinstance(sources, Iterator):
        sources = list(sources)  # every run reads them again

    async def check(context: Any, agent: Any, output: object) -> GuardrailFunctionOutput:
        agent_id = getattr(agent, "name", "")
        try:
            documents = await _fetched(sources, context) if callable(sources) else sources
            asked, run = (of(context) if callable(of) else of for of in (question, run_id))
            report = await checker.aevaluate(
                _as_text(output), agent_id, sources=documents, question=asked, run_id=run
            )
        except InputError as error:
            report = ShieldContentReport(agent_id, reason=str(error), error=str(error))
        return GuardrailFunctionOutput(report.to_dict(), tripwire_triggered=not report.passed)

    return OutputGuardrail(check, name)


async def _fetched(fetch: Callable[[Any], Sources | Awaitable[Sources]], context: Any) -> Sources:
    documents = fetch(context)
    # None would mean "no sources", and would send the output to the hosted service.
    return (await documents if inspect.isawaitable(documents) else documents) or ()


def _as_text(output: object) -> str:
    """A string as it is; a model, a dataclass or a collection as a paragraph for each value."""
    if isinstance(output, str):
        return output
    from pydantic_core import to_jsonable_python

    return "\n\n".join(_paragraphs(to_jsonable_python(output, fallback=str), ""))


def _paragraphs(value: object, label: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _paragraphs(member, f"{label} {key.replace('_', ' ')}".strip())
    elif isinstance(value, list):
        for member in value:
            yield from _paragraphs(member, label)
    elif value is not None and value != "":
        # A key such as "Acme" or "2023" is data, and says what the value is about.
        names_a_field = all(word[0].islower() for word in label.split())
        is_statement = len(str(value).split()) >= _WORDS_IN_A_STATEMENT
        stands_alone = not label or (is_statement and names_a_field)
        yield str(value) if stands_alone else f"{label}: {value}"


@cache
def __getattr__(name: str) -> "OutputGuardrail[Any]":
    """`veroq_output_guardrail`: the guardrail with default settings, keyed by VEROQ_API_KEY."""
    if name != "veroq_output_guardrail":
        raise AttributeError(f"veroq_agentmesh has no attribute {name!r}")
    return create_veroq_guardrail()
