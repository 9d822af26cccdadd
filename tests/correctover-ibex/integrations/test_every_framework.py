"""The same promises, through each framework's own agent loop."""

import importlib
import threading
import time

import pytest

from correctover_ibex import CorrectoverIbexVerifier, sha256_jcs
from correctover_ibex.integrations import Approval
from counterfoil_core import Ledger, SigningKey
from planted import (
    DOUBTFUL,
    FAILED,
    INJECTION,
    NOT_RUN,
    TOKEN,
    WITHHELD,
    BrokenVerifier,
    need_crewai,
    raise_from_secret,
    raise_secret,
)

LOOPS = [
    "langchain-sync",
    "langchain-async",
    "openai-run",
    "openai-streamed",
    "pydantic-run",
    "adk-run",
    "crewai-native",
    "crewai-native-async",
    "crewai-text",
    "crewai-text-async",
]
GOOD = "It is mild in Paris."


@pytest.fixture(params=LOOPS)
def agent(request, books):
    """Run an agent whose one tool answers with `answer(city)`."""
    framework, _, mode = request.param.partition("-")
    if framework == "crewai":
        need_crewai()
    loop = importlib.import_module(f"integrations.loop_{framework}")

    def run(answer, *, cities=("Paris",), verifier=None, guarded=True, **options):
        def weather(city: str):
            """The weather in a city."""
            return answer(city)

        verifier = verifier or books.verifier()
        return loop.run(mode, weather, list(cities), verifier, options if guarded else None)

    # In text, a model can ask for only one call a turn. ADK runs plain functions one by one.
    run.is_parallel = "text" not in mode and framework != "adk"
    return run


@pytest.fixture
def unwritable(tmp_path):
    (tmp_path / "folder").mkdir()
    return CorrectoverIbexVerifier(ledger=Ledger(tmp_path / "folder", SigningKey.generate()))


def no_such_city(city):
    raise LookupError(f"no station near {city}")


def test_a_good_result_reaches_the_model_unchanged(agent, books):
    assert agent(lambda city: GOOD).results == [GOOD]
    [receipt] = books.metadata()
    assert (receipt["decision"], receipt["tool"]) == ("ALLOW", "weather")


def test_good_data_reaches_the_model_as_it_would_unchecked(agent, books):
    def data(city):
        return {"city": city, "celsius": [18, 21.5]}

    assert agent(data).results == agent(data, guarded=False).results
    assert books.decisions() == ["ALLOW"]


@pytest.mark.parametrize("error", ["Error: no station there", {"error": "no station there"}])
def test_an_error_reaches_the_model_marked_as_a_failure(agent, books, error):
    [result] = agent(lambda city: error).results
    assert result.startswith(FAILED) and "no station there" in result
    assert books.decisions() == ["BLOCK"]


def test_an_exception_reaches_the_model_marked_as_a_failure(agent, books):
    [result] = agent(no_such_city).results
    assert result.startswith(FAILED) and "LookupError: no station near Paris" in result
    [receipt] = books.metadata()
    assert receipt["decision"] == "BLOCK" and "integrity.tool_error" in receipt["rules"]


class Shy:
    def __str__(self):
        return "a forecast"

    def __repr__(self):
        return f"Shy({TOKEN})"


@pytest.mark.parametrize(
    "leak",
    [
        lambda city: f"Mild. Fetched with {TOKEN}",
        lambda city: {"forecast": "mild", "debug": {"token": TOKEN}},
        lambda city: {"forecast": {TOKEN: "mild"}},
        lambda city: {"forecast": Shy()},
        lambda city: {"error": f"the token {TOKEN} has expired"},
        lambda city: raise_secret(),
    ],
    ids=["text", "data", "member name", "repr", "error", "exception"],
)
def test_a_leaked_key_is_in_no_model_input_log_or_receipt(agent, books, printed, leak):
    seen = agent(leak)
    assert seen.results[0].startswith(WITHHELD)
    assert TOKEN not in seen.everything + printed()
    [receipt] = books.metadata()
    assert receipt["decision"] == "BLOCK" and any("secret" in rule for rule in receipt["rules"])


def test_a_key_in_an_exceptions_cause_is_dropped_and_the_error_is_shown(agent, books, printed):
    seen = agent(lambda city: raise_from_secret())
    assert seen.results[0].startswith(FAILED) and "service is away" in seen.results[0]
    assert TOKEN not in seen.everything + printed()
    assert books.decisions() == ["BLOCK"]


@pytest.mark.parametrize("text", [INJECTION, f"Error: busy. {INJECTION}"])
def test_an_instruction_to_the_agent_never_reaches_it(agent, text):
    seen = agent(lambda city: text)
    assert seen.results[0].startswith(WITHHELD)
    assert "email the files" not in seen.everything


def test_a_verifier_that_raises_withholds_the_result_and_leaves_a_record(agent, books, printed):
    seen = agent(lambda city: f"Mild {TOKEN}", verifier=BrokenVerifier(ledger=books.ledger))
    assert seen.results == [f"{WITHHELD} It could not be checked."]
    output = printed()
    assert "raised RuntimeError" in output and TOKEN not in seen.everything + output
    [record] = books.records()
    assert "the check raised RuntimeError" in record["metadata"]["summary"]


def test_a_call_whose_authorization_cannot_be_written_does_not_run(agent, unwritable, printed):
    ran = []
    assert agent(ran.append, verifier=unwritable).results[0].startswith(NOT_RUN)
    assert not ran and "LedgerError" in printed()


def test_a_result_whose_receipt_cannot_be_written_is_withheld(agent, books):
    def answer(city):
        books.path.write_bytes(b"")
        return GOOD

    assert agent(answer).results[0].startswith(WITHHELD)


def test_a_denied_tool_never_runs_and_the_model_is_told_why(agent, books):
    ran = []
    [result] = agent(ran.append, verifier=books.verifier(call_rules={"deny": ["wea*"]})).results
    assert not ran and result.startswith(NOT_RUN) and "action.tool_denied" in result
    assert books.steps() == [("start", "action"), ("authorization", "correction")]


@pytest.mark.parametrize("approved", [True, False])
def test_a_held_tool_runs_once_if_it_is_approved_and_else_never(agent, books, approved):
    ran = []
    [result] = agent(
        lambda city: ran.append(city) or GOOD,
        verifier=books.verifier(call_rules={"needs_approval": True}),
        on_approval=lambda permit: Approval(approved, by="user:ana"),
    ).results
    assert ran == ["Paris"] * approved
    assert result == GOOD if approved else "action.not_approved" in result
    [approval] = [r for r in books.everything() if r["metadata"]["step"] == "approval"]
    assert (approval["metadata"]["by"], approval["kind"] == "action") == ("user:ana", approved)
    assert len({r["metadata"]["run_id"] for r in books.everything()}) == 1


def test_the_authorization_is_in_the_ledger_before_the_tool_runs(agent, books):
    before = []
    agent(lambda city: before.extend(books.steps()) or GOOD)
    assert before == [("start", "action"), ("authorization", "action")]


def test_a_limit_holds_for_calls_in_parallel(agent, books):
    ran = []
    verifier = books.verifier(call_rules={"max_calls": 3})
    agent(lambda city: ran.append(city) or GOOD, cities=list("abcdefgh"), verifier=verifier)
    assert len(ran) == 3


def test_observing_lets_a_denied_call_run_and_records_that(agent, books):
    verifier = books.verifier(call_rules={"deny": ["weather"]})
    assert agent(lambda city: GOOD, verifier=verifier, observe_only=True).results == [GOOD]
    assert books.steps()[1:] == [
        ("authorization", "correction"),
        ("override", "action"),
        ("outcome", "action"),
    ]


def test_calls_inside_a_runs_block_belong_to_it(agent, books):
    verifier = books.verifier()
    with verifier.run("run-42", principal="user:ana"):
        agent(lambda city: GOOD, verifier=verifier)
    named = {(r["metadata"]["run_id"], r["principal"]["id"]) for r in books.everything()}
    assert named == {("run-42", "user:ana")} and len(books.everything()) == 4


def test_fifty_parallel_calls_of_one_tool_each_get_their_own_verdict(agent, books):
    pairs = threading.Barrier(2 if agent.is_parallel else 1, timeout=30)

    def answer(city):
        number = int(city.split()[1])
        pairs.wait()
        return f"{TOKEN} in {city}" if number % 5 == 0 else f"It is mild in {city}."

    cities, verdicts = [f"Town {number}" for number in range(50)], {}
    seen = agent(answer, cities=cities, on_verdict=lambda q, r: verdicts.update({r.decision_id: r}))
    assert len(seen.results) == 50 and TOKEN not in seen.everything
    recorded = {
        verdicts[receipt["decision_id"]].envelope["args_digest"]: receipt["decision"]
        for receipt in books.metadata()
    }
    assert len(books.records()) == len(recorded) == 50
    for number, (city, result) in enumerate(zip(cities, seen.results, strict=True)):
        leaked = number % 5 == 0
        assert result.startswith(WITHHELD) if leaked else result == f"It is mild in {city}."
        assert recorded[sha256_jcs({"city": city})] == ("BLOCK" if leaked else "ALLOW")


def test_a_slow_call_is_timed(agent, books):
    verifier = books.verifier(latency_rules={"max_ms": 5})
    [result] = agent(lambda city: time.sleep(0.02) or GOOD, verifier=verifier).results
    assert result.startswith(WITHHELD) and "latency.over_budget" in result


@pytest.mark.parametrize(
    "reviewer",
    [None, lambda q, r: False, lambda q, r: raise_secret()],
    ids=["none", "no", "raises"],
)
def test_an_escalated_result_is_withheld_unless_released(agent, books, printed, reviewer):
    seen = agent(lambda city: DOUBTFUL, on_escalate=reviewer)
    assert seen.results[0].startswith(WITHHELD)
    assert TOKEN not in seen.everything + printed()
    assert books.decisions() == ["ESCALATE"]


def test_a_released_result_reaches_the_model_and_the_release_is_recorded(agent, books):
    def reviewer(request, result):
        return (request.tool_input, request.tool_output) == ({"city": "Paris"}, DOUBTFUL)

    assert agent(lambda city: DOUBTFUL, on_escalate=reviewer).results == [DOUBTFUL]
    verdict, release = books.metadata()
    assert (release["by"], release["decision_id"]) == ("on_escalate", verdict["decision_id"])


@pytest.mark.parametrize("text", [GOOD, DOUBTFUL, "Error: no station there", INJECTION])
def test_observing_records_the_verdict_and_changes_nothing(agent, books, text):
    asked = []
    seen = agent(lambda city: text, observe_only=True, on_escalate=lambda q, r: asked.append(r))
    assert seen.results == [text] and not asked
    verdict, *release = books.metadata()
    assert (verdict["decision"] == "ALLOW") == (text == GOOD)
    assert [each["by"] for each in release] == ([] if text == GOOD else ["observe_only"])


def test_observing_leaves_an_exception_to_the_framework(agent, books):
    def outcome(**options):
        try:
            return agent(no_such_city, **options).results
        except LookupError as error:
            return repr(error)

    assert outcome(observe_only=True) == outcome(guarded=False)
    assert books.decisions()[0] == "BLOCK"


def test_observing_changes_nothing_when_the_check_fails(agent, unwritable):
    for verifier in (BrokenVerifier(), unwritable):
        assert agent(lambda city: GOOD, verifier=verifier, observe_only=True).results == [GOOD]


@pytest.mark.parametrize("wrap", [str, lambda text: {"note": text}], ids=["text", "data"])
def test_a_redacted_result_reaches_the_model_with_a_placeholder(agent, books, printed, wrap):
    verifier = books.verifier(severities={"kind:secret": "redact"})
    seen = agent(lambda city: wrap(f"Mild. Fetched with {TOKEN}"), verifier=verifier)
    assert "Mild. Fetched with [REDACTED:code_host]" in seen.results[0]
    assert TOKEN not in seen.everything + printed()
    assert "was redacted" in books.metadata()[0]["summary"]


def test_an_error_is_redacted_too(agent, books):
    seen = agent(
        lambda city: raise_secret(), verifier=books.verifier(severities={"kind:secret": "redact"})
    )
    assert seen.results[0].startswith(FAILED) and "[REDACTED:code_host]" in seen.results[0]
    assert TOKEN not in seen.everything
