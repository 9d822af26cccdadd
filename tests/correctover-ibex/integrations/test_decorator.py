import asyncio
import functools
import inspect
import pickle
import threading
import traceback

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from correctover_ibex import CorrectoverIbexVerifier, CustomRule, sha256_jcs
from correctover_ibex.integrations import ToolCallStopped, verified
from counterfoil_core import Ledger
from planted import (
    DOUBTFUL,
    FAILED,
    TOKEN,
    WITHHELD,
    BrokenVerifier,
    raise_from_secret,
    raise_secret,
    told_in_full,
)


@pytest.fixture(params=["plain", "async", "gives a coroutine", "generator", "async generator"])
def call(request, books):
    """Call a decorated function of each kind, whose one result is `answer()`."""

    def run(answer, verifier=None, **options):
        decorate = verified(verifier or books.verifier(), name="weather", **options)

        async def coroutine():
            return answer()

        def generator():
            yield answer()

        async def async_generator():
            yield answer()

        async def only_item():
            [item] = [item async for item in decorate(async_generator)()]
            return item

        ways = {
            "plain": lambda: decorate(answer)(),
            "async": lambda: asyncio.run(decorate(coroutine)()),
            "gives a coroutine": lambda: asyncio.run(decorate(lambda: coroutine())()),
            "generator": lambda: next(decorate(generator)()),
            "async generator": lambda: asyncio.run(only_item()),
        }
        return ways[request.param]()

    return run


def raiser(error):
    def answer():
        raise error

    return answer


def digests_of(books, function, *calls, **options):
    found = []
    note = {"on_verdict": lambda _, result: found.append(result.envelope["args_digest"])}
    decorated = verified(books.verifier(), **note, **options)(function)
    for args, kwargs in calls:
        decorated(*args, **kwargs)
    return found


def test_a_good_result_comes_back_as_the_same_object(call, books):
    forecast = {"celsius": 18}
    assert call(lambda: forecast) is forecast
    assert books.decisions() == ["ALLOW"]


def raise_in_a_note():
    error = ValueError("no forecast")
    error.add_note(TOKEN)
    raise error


def raise_in_a_group():
    raise ExceptionGroup("no forecast", [ValueError(TOKEN)])


class Account(BaseModel):
    name: str
    token: str = Field(exclude=True)


@pytest.mark.parametrize(
    "leak",
    [
        lambda: TOKEN,
        lambda: TOKEN.encode(),
        lambda: Account(name="Ada", token=TOKEN),
        raise_secret,
        raise_from_secret,
        raise_in_a_note,
        raise_in_a_group,
    ],
    ids=["text", "bytes", "excluded field", "exception", "cause", "note", "group"],
)
def test_a_key_is_in_no_exception_local_log_or_receipt(call, books, printed, leak):
    with pytest.raises(ToolCallStopped) as raised:
        call(leak)
    tracked = traceback.TracebackException.from_exception(raised.value, capture_locals=True)
    assert TOKEN not in told_in_full(raised.value) + "".join(tracked.format()) + printed()
    assert raised.value.result.ibex_decision == "BLOCK" and books.decisions() == ["BLOCK"]


def test_a_harmless_exception_is_recorded_and_raised_as_it_is(call, books):
    error = KeyError("Paris")
    with pytest.raises(KeyError) as raised:
        call(raiser(error))
    assert raised.value is error and books.decisions() == ["BLOCK"]


def test_a_notice_can_be_returned_in_place_of_raising(call):
    assert call(lambda: TOKEN, on_stop="return").startswith(WITHHELD)
    assert call(raiser(KeyError("Paris")), on_stop="return").startswith(FAILED)


@pytest.mark.parametrize("answer", [lambda: TOKEN, raise_secret], ids=["returns", "raises"])
def test_a_verifier_that_raises_stops_the_result(call, answer):
    with pytest.raises(ToolCallStopped, match="could not be checked") as raised:
        call(answer, BrokenVerifier())
    assert TOKEN not in told_in_full(raised.value)


@pytest.mark.parametrize("verifier", [None, BrokenVerifier()], ids=["working", "broken"])
def test_observing_changes_no_result_and_no_exception(call, verifier):
    assert call(lambda: TOKEN, verifier, observe_only=True, on_stop="return") == TOKEN
    with pytest.raises(PermissionError):
        call(raise_secret, verifier, observe_only=True)


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit, asyncio.CancelledError])
def test_control_flow_passes_through_and_is_no_verdict(call, books, kind):
    with pytest.raises(kind):
        call(raiser(kind()), on_stop="return")
    assert books.records() == []


def test_a_reviewer_may_be_async(call):
    async def reviewer(request, result):
        await asyncio.sleep(0)
        return True

    assert call(lambda: DOUBTFUL, on_escalate=reviewer) == DOUBTFUL


def test_only_true_releases_a_result(call):
    assert call(lambda: DOUBTFUL, on_escalate=lambda *_: "no", on_stop="return") != DOUBTFUL


@pytest.mark.parametrize("severity", ["escalate", "warn"])
def test_no_severity_and_no_reviewer_lets_a_key_through(books, severity):
    verifier = books.verifier(severities={"integrity.secret_*": severity})
    with pytest.raises(ToolCallStopped):
        verified(verifier, on_escalate=lambda *_: True)(lambda: TOKEN)()
    assert books.metadata()[-1]["rules"] == ["integrity.secret_code_host"]


def test_a_rule_that_is_off_lets_its_key_through(books):
    verifier = books.verifier(tools={"login": {"severities": {"integrity.secret_*": "off"}}})
    assert verified(verifier, name="login")(lambda: TOKEN)() == TOKEN


def test_a_forbidden_pattern_is_not_shown_in_an_error(books):
    verifier = books.verifier(integrity_rules={"forbidden_patterns": [r"db\.internal"]})
    with pytest.raises(ToolCallStopped) as raised:
        verified(verifier)(raiser(OSError("db.internal is away")))()
    assert "db.internal" not in str(raised.value)


def test_a_rule_for_whole_results_is_not_held_against_an_objects_repr(books):
    rule = CustomRule("schema.named", "No name.", check=lambda q: q.tool_output.index('"name"') < 0)
    account = Account(name="Ada", token="")
    assert verified(books.verifier(rules=[rule]))(lambda: account)() is account


def test_a_result_whose_release_cannot_be_recorded_is_withheld(books, monkeypatch):
    def reviewer(request, result):
        monkeypatch.setattr(Ledger, "append", raiser(OSError("the disk is full")))
        return True

    with pytest.raises(ToolCallStopped):
        verified(books.verifier(), on_escalate=reviewer)(lambda: DOUBTFUL)()


def test_an_observer_that_raises_has_no_say(printed):
    assert verified(on_verdict=lambda *_: raise_secret())(lambda: "Mild.")() == "Mild."
    output = printed()
    assert "on_verdict raised PermissionError" in output and TOKEN not in output


def test_the_signature_and_the_kind_of_function_are_kept():
    async def weather(city: str, *, days: int = 1) -> str:
        """The weather in a city."""

    decorated = verified(weather)
    assert inspect.signature(decorated) == inspect.signature(weather)
    assert (decorated.__name__, decorated.__doc__) == ("weather", weather.__doc__)
    assert inspect.iscoroutinefunction(decorated)
    assert inspect.iscoroutinefunction(verified(functools.partial(weather, "Paris")))


def test_arguments_give_one_action_by_position_and_by_name(books):
    calls = [(("me", "run", "Paris"), {}), (("me",), {"context": "run", "city": "Paris"})]
    found = digests_of(books, lambda self, context, city: "Mild.", *calls, ignore=["context"])
    assert found == [sha256_jcs({"city": "Paris"})] * 2


def test_extra_positional_arguments_are_part_of_the_action(books):
    found = digests_of(books, lambda *cities: "Mild.", (("Paris",), {}), (("Oslo",), {}))
    assert len(set(found)) == 2


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(JSON)
def test_the_action_is_the_one_frozen_before_the_tool_changed_its_arguments(value):
    verifier, actions = CorrectoverIbexVerifier(), []

    @verified(verifier, on_verdict=lambda _, result: actions.append(result.action_id))
    def sort(items):
        items.clear()
        return "Sorted."

    assert sort([value]) == "Sorted."
    assert actions == [verifier.freeze("sort", {"items": [value]}).action_id]


def test_a_call_whose_arguments_cannot_be_frozen_does_not_run():
    cycle = []
    cycle.append(cycle)
    with pytest.raises(ToolCallStopped, match="cannot be read"):
        verified(lambda items: 1 / 0)(cycle)


@pytest.mark.parametrize("waiting", ["ledger", "reviewer"])
def test_the_event_loop_runs_while_the_ledger_or_a_reviewer_waits(books, monkeypatch, waiting):
    began, loop_ran, append = threading.Event(), threading.Event(), Ledger.append

    def wait(*_):
        began.set()
        return loop_ran.wait(10)

    if waiting == "ledger":
        monkeypatch.setattr(Ledger, "append", lambda *given: append(*given) if wait() else 1 / 0)

    @verified(books.verifier(), on_escalate=wait)
    async def weather():
        return DOUBTFUL

    async def main():
        task = asyncio.create_task(weather())
        await asyncio.to_thread(began.wait, 10)
        loop_ran.set()
        return await task

    assert asyncio.run(main()) == DOUBTFUL


def test_an_async_function_runs_under_trio(books):
    @verified(books.verifier())
    async def weather():
        return "Mild."

    assert trio.run(weather) == "Mild." and books.decisions() == ["ALLOW"]


def test_a_stop_crosses_to_another_process(books):
    with pytest.raises(ToolCallStopped) as raised:
        verified(books.verifier())(lambda: TOKEN)()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
