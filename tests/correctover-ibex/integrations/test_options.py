"""The options and defaults that the integrations share."""

import asyncio
import subprocess
import sys

import pytest

from correctover_crewai import CorrectoverCrewAIAdapter
from correctover_ibex import CorrectoverIbexConfig, CorrectoverIbexVerifier
from correctover_ibex.integrations import Gate, verified
from counterfoil_core import InputError


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: verified(CorrectoverIbexConfig()), "not CorrectoverIbexConfig"),
        (lambda: verified(observe_only="false"), "observe_only"),
        (lambda: verified(on_stop="ignore"), "on_stop"),
        (lambda: verified(on_escalate=True), "on_escalate"),
        (lambda: verified(on_verdict=asyncio.sleep), "on_verdict"),
        (lambda: verified(depth="D9"), "depth"),
        (lambda: verified(ignore=["ctx"])(lambda city: ""), "no parameter 'ctx'"),
        (lambda: CorrectoverCrewAIAdapter(max_verdicts=None), "max_verdicts"),
        (lambda: CorrectoverCrewAIAdapter(verification_rules={"latncy": {}}), "latncy"),
    ],
)
def test_a_bad_option_is_refused_by_name(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_the_published_adapters_service_options_warn_that_they_do_nothing():
    with pytest.warns(UserWarning, match="no effect"):
        CorrectoverCrewAIAdapter(api_key="unused", verifier_depth="D2", enable_failover=True)


@pytest.mark.parametrize(
    ("use", "extra"),
    [
        ("correctover_crewai.CorrectoverCrewAIAdapter().register()", "crewai"),
        ("import correctover_ibex.integrations.langchain", "langchain"),
        ("import correctover_ibex.integrations.openai_agents", "openai-agents"),
    ],
)
def test_a_missing_framework_names_its_extra(use, extra):
    absent = "import sys; sys.modules.update(crewai=None, langchain=None, agents=None)"
    code = f"{absent}; import correctover_crewai; {use}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.strip().endswith(f"correctover-ibex[{extra}]")


@pytest.mark.parametrize(
    "budget", [{}, {"latency_rules": {"max_ms": 30_000}}, {"cost_rules": {"max_tokens": 10_000}}]
)
def test_a_slow_or_costly_result_is_withheld_only_under_a_budget_of_the_policys(budget):
    gate = Gate(CorrectoverIbexVerifier(CorrectoverIbexConfig(**budget)))
    call = gate.begin("research", {})
    call.started -= 600
    reply = {"stop_reason": "end_turn", "usage": {"input_tokens": 50_000, "output_tokens": 900}}
    assert (gate.finish(call, reply) is None) == (not budget)
