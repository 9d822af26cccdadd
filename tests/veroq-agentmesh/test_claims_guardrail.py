"""The output guardrail, in a real OpenAI Agents runner with a scripted model."""

import asyncio
import json
from dataclasses import dataclass

import pytest
from agents import Agent, AgentOutputSchema, OutputGuardrailTripwireTriggered, RunConfig, Runner
from agents.testing import ScriptedModel, assistant_message
from pydantic import BaseModel

from counterfoil_core import InputError
from shield_server import KEY, TEXT, Reply, hosted
from veroq_agentmesh import ShieldEvaluator, create_veroq_guardrail, veroq_output_guardrail

SOURCES = ["Revenue was $2.1B, up 12%. Headcount was 410."]


def run(guardrail, output, context=None, output_type=None):
    """The guardrail's report on a run whose model answers `output`."""
    model = ScriptedModel([[assistant_message(output)]])
    agent = Agent("writer", model=model, output_guardrails=[guardrail], output_type=output_type)
    running = Runner.run(agent, "Go", context=context, run_config=RunConfig(tracing_disabled=True))
    try:
        report = asyncio.run(running).output_guardrail_results[0].output.output_info
    except OutputGuardrailTripwireTriggered as tripped:
        return {**tripped.guardrail_result.output.output_info, "tripped": True}
    return {**report, "tripped": False}


@pytest.mark.parametrize(
    ("reply", "tripped"),
    [
        (hosted(0.9, "supported"), False),
        (hosted(0.75, "supported"), True),
        (hosted(0.9, "supported", "supported", "contradicted"), True),
        (Reply({}, 401), True),
        (Reply(b"<html>"), True),
    ],
)
def test_only_output_that_shield_passes_gets_through(shield, reply, tripped):
    shield.script(reply)
    report = run(create_veroq_guardrail(api_key=KEY, min_confidence=0.8), TEXT)
    assert (report["tripped"], report["agent_id"]) == (tripped, "writer")
    assert shield.calls[0].body["text"] == TEXT


def test_the_ready_made_guardrail_trips_until_it_has_a_key(shield, monkeypatch):
    shield.script(hosted(0.9, "supported"))
    report = run(veroq_output_guardrail, TEXT)
    assert report["tripped"]
    assert "VEROQ_API_KEY" in report["error"]
    monkeypatch.setenv("VEROQ_API_KEY", KEY)
    assert not run(veroq_output_guardrail, TEXT)["tripped"]


async def fetch(context):
    return context.context


@pytest.mark.parametrize("sources", [SOURCES, lambda context: context.context, fetch])
@pytest.mark.parametrize(("figure", "tripped"), [("$2,100 million", False), ("$2.4B", True)])
def test_sources_may_be_fixed_or_come_from_the_run(sources, figure, tripped):
    guardrail = create_veroq_guardrail(sources=sources, model=None)
    assert run(guardrail, f"Revenue was {figure}.", SOURCES)["tripped"] is tripped


def test_a_run_without_its_sources_trips_and_sends_nothing(shield):
    assert run(create_veroq_guardrail(api_key=KEY, sources=fetch, model=None), TEXT)["tripped"]
    assert not shield.calls


class Summary(BaseModel):
    points: list[str]
    headcount: int


@dataclass
class PlainSummary:
    points: list[str]
    headcount: int


@pytest.mark.parametrize("shape", [Summary, PlainSummary])
@pytest.mark.parametrize(
    ("point", "headcount", "tripped"),
    [
        ("Revenue was $2.1 billion.", 410, False),
        ("Revenue was $2.4 billion.", 410, True),
        ("Revenue was $2.1 billion.", 500, True),
    ],
)
def test_every_field_of_structured_output_is_checked(shape, point, headcount, tripped):
    fields = {"points": [point], "headcount": headcount}
    output = json.dumps(fields if shape is Summary else {"response": fields})
    guardrail = create_veroq_guardrail(sources=SOURCES, evaluator=ShieldEvaluator(model=None))
    assert run(guardrail, output, output_type=shape)["tripped"] is tripped


def test_settings_that_an_evaluator_would_override_are_refused():
    with pytest.raises(InputError, match="not both"):
        create_veroq_guardrail(evaluator=ShieldEvaluator(), min_confidence=0.9)


def test_a_key_that_is_data_is_checked_with_its_value():
    class Notes(BaseModel):
        notes: dict[str, str]

    guardrail = create_veroq_guardrail(sources=SOURCES, model=None)
    output = json.dumps({"notes": {"Zeta": "Revenue was about $2B."}})
    schema = AgentOutputSchema(Notes, strict_json_schema=False)
    assert run(guardrail, output, output_type=schema)["tripped"]
