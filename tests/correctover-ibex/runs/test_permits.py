"""Permits, approvals, and the receipts of a run."""

import asyncio
import json
import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from correctover_ibex import (
    CorrectoverIbexVerifier,
    VerificationRequest,
    canonical_action_id,
    canonical_decision_id,
    export_proof,
    recompute_proof,
)
from correctover_ibex.integrations import ToolCallStopped, verified
from counterfoil_core import InputError
from counterfoil_core.content import ContentFolder
from planted import TOKEN

PAY = {"usd": 5}
ASK = {"needs_approval": True, "approval_seconds": 60}


def paid(run, permit, arguments=PAY):
    return run.verify(VerificationRequest("pay", arguments, "Paid."), action=permit)


def test_a_permit_is_an_ibex_decision_on_the_frozen_action():
    verifier = CorrectoverIbexVerifier()
    for command, ruling in (("ls", "ALLOW"), ("git push -f", "DEFER"), ("rm -rf /", "HARD_BLOCK")):
        permit = verifier.authorize("bash", {"command": command})
        assert permit.action_id == verifier.freeze("bash", {"command": command}).action_id
        assert permit.action_id == canonical_action_id(permit.envelope)
        assert permit.decision_id == canonical_decision_id(permit.action_id, permit.decision)
        assert permit.decision["decision"] == ruling


def test_a_permit_serves_one_call_with_those_arguments_in_its_own_run(books):
    verifier = books.verifier(tools={"wipe": {"call_rules": {"deny": ["*"]}}})
    run = verifier.run()
    assert paid(run, permit := run.authorize("pay", PAY)).passed
    assert not paid(run, permit).passed
    assert not paid(run, run.authorize("pay", PAY), {"usd": 50}).passed
    assert not paid(verifier.run(), run.authorize("pay", PAY)).passed
    denied = run.authorize("wipe", {})
    assert not run.verify(VerificationRequest("wipe", {}, "Done."), action=denied).passed


def test_an_approval_serves_once_and_names_who_gave_it(books):
    run = books.verifier(call_rules=ASK).run("r", "user:ana")
    held = run.authorize("pay", PAY)
    with ThreadPoolExecutor(8) as pool:
        permits = list(pool.map(lambda _: run.approve(held, by="user:bo"), range(8)))
    [permit] = [permit for permit in permits if permit.passed]
    assert paid(run, permit).passed and not run.authorize("pay", PAY).passed
    start, asked, approval, allowed, outcome, _ = (r["metadata"] for r in books.everything())
    assert start["policy_digest"] == asked["policy_digest"]
    assert (approval["by"], approval["receipt"]) == ("user:bo", held.receipt.id)
    assert {each["call"] for each in (asked, approval, allowed, outcome)} == {held.call}


def test_an_approval_is_for_one_action_and_expires(books, monkeypatch):
    run = books.verifier(call_rules=ASK).run()
    first, second = run.authorize("pay", PAY), run.authorize("pay", {"usd": 6})
    assert run.answer(first.call, approved=True, by="bo")
    assert not run.authorize("pay", {"usd": 50}).passed
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert not run.authorize("pay", PAY).passed and not run.approve(second, by="bo").passed
    assert "too late" in books.everything()[-1]["metadata"]["summary"]


def test_an_answer_by_id_lets_the_next_such_call_pass_once(books):
    run = books.verifier(call_rules=ASK).run()
    held = run.authorize("pay", PAY, tool_call_id="c1")
    assert (
        run.authorize("pay", PAY, tool_call_id="c1").call
        == held.call
        == run.find("pay", PAY, "c1").call
    )
    assert run.answer(held.call, approved=True, by="bo")
    assert [run.authorize("pay", PAY, tool_call_id=i).passed for i in "ab"] == [True, False]


def test_approval_lifts_no_denial_refusal_or_limit(books):
    run = books.verifier(call_rules=ASK | {"max_calls": 1}).run()
    first, second, third = (run.authorize("pay", PAY) for _ in range(3))
    assert not run.approve(run.authorize("bash", {"command": "rm -rf /"}), by="bo").passed
    assert "refused" in run.refuse(third, by="bo").notice and not run.approve(third, by="bo").passed
    assert [run.approve(held, by="bo").passed for held in (first, second)] == [True, False]


def test_with_nobody_to_ask_a_held_call_does_not_run(books):
    for answer in (None, lambda permit: "no", lambda permit: 1 / 0):
        with pytest.raises(ToolCallStopped, match="did not run"):
            verified(books.verifier(call_rules=ASK), on_approval=answer)(pytest.fail)()


def test_a_cancelled_call_is_recorded_as_such(books):
    async def main():
        running = asyncio.Event()

        @verified(books.verifier())
        async def pay():
            running.set()
            await asyncio.sleep(60)

        task = asyncio.create_task(pay())
        await running.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert books.steps() == [("authorization", "action"), ("cancelled", "unknown")]


def test_only_a_tool_that_is_declared_to_read_goes_without_an_authorization_receipt(books):
    run = books.verifier(tools={"peek": {"call_rules": {"reads_only": True}}}).run()
    hinted = {"annotations": {"readOnlyHint": True}}
    assert run.authorize("peek", {}).receipt is None
    assert run.authorize("get_a", {}, tool_definition=hinted).receipt is None
    assert (
        run.authorize("get_a", {}).receipt
        and run.authorize("pay", {}, tool_definition=hinted).receipt
    )


def test_no_digest_confirms_a_guess_and_the_proof_ties_the_call_to_its_receipts(books):
    request = VerificationRequest("unlock", {"pin": "483920"}, "Open.")
    run = books.verifier().run()
    result = run.verify(request, action=run.authorize("unlock", request.tool_input))
    books.verifier().verify(request)
    guess, text = CorrectoverIbexVerifier().verify(request), books.path.read_text()
    guessed = (guess.action_id, guess.decision_id, guess.verdict.proof_hash)
    assert not any(digest[7:] in text for digest in (*guessed, guess.envelope["args_digest"]))
    proof = json.loads(json.dumps(export_proof(request, result)))
    salt = proof["terms"]["salt"]
    assert recompute_proof(proof).ok and salt not in text
    _, before, after, alone = (record["metadata"] for record in books.everything())
    tied = "sha256:" + sha256(f"{salt}:{result.action_id}".encode()).hexdigest()
    assert before["action_id"] == after["action_id"] == tied != alone["action_id"]
    assert after["proof_hash"] == proof["result"]["verdict"]["proof_hash"]


def test_a_bad_argument_is_refused_at_once():
    with pytest.raises(InputError, match="must be a Ledger"):
        CorrectoverIbexVerifier(ledger="r.jsonl")
    with pytest.raises(InputError, match="run_id"):
        CorrectoverIbexVerifier().run("")


def test_a_verifier_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(CorrectoverIbexVerifier())).authorize("pay", PAY).passed


def test_decisions_go_on_the_current_trace_and_their_receipts_name_it(books, monkeypatch):
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider, export
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(export.SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    run = books.verifier().run("r")
    with provider.get_tracer("app").start_as_current_span("agent") as parent:
        result = paid(run, run.authorize("pay", PAY, tool_call_id="c1"))
        run.authorize("bash", {"command": "rm -rf /etc"})
    _, allowed, outcome, denied, _ = spans = exporter.get_finished_spans()
    assert {span.parent.span_id for span in spans[:-1]} == {parent.context.span_id}
    assert outcome.name == "execute_tool pay" and allowed.attributes["gen_ai.tool.call.id"] == "c1"
    assert outcome.attributes["counterfoil.receipt.id"] == result.receipt.id
    assert denied.attributes["error.type"] == "action.destructive_command"
    assert not any(word in span.to_json() for span in spans for word in ("/etc", "Paid", "usd"))
    traces = {record["metadata"]["trace_id"] for record in books.everything()}
    assert traces == {f"{parent.context.trace_id:032x}"}


def test_kept_content_lies_apart_from_the_ledger_and_is_shown_masked(books, tmp_path):
    run = CorrectoverIbexVerifier(ledger=books.ledger, content=tmp_path / "kept").run("r")
    permit = run.authorize("pay", {"to": "the baker"})
    run.verify(VerificationRequest("pay", permit.arguments, OSError(TOKEN)), action=permit)
    _, before, after = (record["metadata"].get("content") for record in books.everything())
    folder = ContentFolder(tmp_path / "kept")
    assert "the baker" in folder.read("r", before)["input"]
    assert folder.read("r", after)["output"] == "OSError: [REDACTED:code_host]"
    assert "baker" not in books.path.read_text()


def test_a_generators_pieces_are_redacted_as_a_whole(books):
    @verified(books.verifier(severities={"kind:secret": "redact"}))
    def stream():
        yield from (f"{TOKEN} and {TOKEN[:9]}", TOKEN[9:])

    assert list(stream()) == ["[REDACTED:code_host] and [REDACTED:code_host]"]


def test_a_run_keeps_its_latest_open_calls_and_blocks_the_result_of_a_forgotten_one(monkeypatch):
    monkeypatch.setattr("correctover_ibex._actions.state.MAX_RECENT", 20)
    run = CorrectoverIbexVerifier().run()
    permits = [run.authorize("ping", {"n": n}) for n in range(45)]

    def passes(n):
        request = VerificationRequest("ping", {"n": n}, "It is up.")
        return run.verify(request, action=permits[n]).passed

    assert passes(35) and passes(44)
    assert not passes(35) and not passes(0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gives_its_calls_other_ids():
    verifier, (source, sink) = CorrectoverIbexVerifier(), os.pipe()
    verifier.authorize("ping", {})
    if (child := os.fork()) == 0:
        try:
            os.write(sink, verifier.authorize("ping", {}).call.encode())
        finally:
            os._exit(0)
    os.close(sink)
    os.waitpid(child, 0)
    with open(source) as pipe:
        theirs = pipe.read()
    assert len(theirs) == 24 and theirs != verifier.authorize("ping", {}).call
