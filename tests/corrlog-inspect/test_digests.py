"""What the hook signs must still match once Inspect has written the sample and read it back."""

import datetime
import math

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import given as for_all
from hypothesis import strategies as st
from inspect_ai.dataset import Sample
from inspect_ai.log import convert_eval_logs
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageTool,
    ChatMessageUser,
    ContentData,
    ContentImage,
    ContentReasoning,
    ContentText,
)
from inspect_ai.scorer import match
from inspect_ai.tool import ToolCall, ToolCallError

from corrlog_inspect import audit
from corrlog_inspect._model.values import DECODER, decoded, spelled
from eval_kit import LEDGER, PUBLIC, given, quiz, run, steps

pytestmark = pytest.mark.usefixtures("configured")

IMAGE = "data:image/png;base64," + "AAAA" * 50
ODD_VALUES = [math.nan, -math.inf, 2**70, 1e21, -0.0, "\ud83d", (1, 2), {1: None}, b"x"]


def conversation(text, value):
    call = ToolCall("1", "look", {"value": value})
    return [
        ChatMessageAssistant(content=text, tool_calls=[call]),
        ChatMessageTool(content=text, tool_call_id="1", error=ToolCallError("unknown", text)),
        ChatMessageAssistant(
            content=[ContentReasoning(reasoning=text), ContentText(text=text)], tool_calls=[call]
        ),
        ChatMessageUser(content=[ContentImage(image=IMAGE), ContentData(data={"text": text})]),
    ]


def matched_receipts(cases, ids=None, **options):
    """Run a failing sample for each text and tool argument, and audit all the logs so far."""

    async def talk(state):
        state.messages += conversation(*cases[state.metadata["case"]])

    dataset = [
        Sample(
            [ChatMessageUser(content=f"Q{text}")],
            target=["Lima", f"Lima{text}"],
            choices=[text],
            id=ids and ids[case],
            metadata={
                "case": case,
                "odd": [text, value],
                "score": {"value": {"x": math.nan, "y": None, "z": text}, "answer": text},
            },
        )
        for case, (text, value) in enumerate(cases)
    ]
    (log,) = run(quiz(talk, dataset=dataset, scorer=[match(), given()]), **options)
    assert log.error is None
    other = "eval" if options.get("log_format") == "json" else "json"
    convert_eval_logs(log.location, other, copies := f"copies/{log.eval.eval_id}")
    result = audit([log.location, copies], LEDGER, PUBLIC, partial=True)
    assert list(map(str, result.faults)) == []
    # After a kill, a sample is held to the row that was signed as it ended.
    batches = [batch for batch in steps("bookkeeping") if batch["eval_id"] == log.eval.eval_id]
    assert len({(row["uuid"], row["basis"]) for b in batches for row in b["rows"]}) == len(cases)
    return result.matched


def test_both_readers_of_json_give_one_value():
    numbers = "[1.0, -0.0, 1e2, 1e-7, 1e999, 1E15, 0.1, 123456789012345678901234567890, 2e53]"
    for text in (numbers, '{"a": 1, "a": [NaN]}', '"\\ud83d"', '"\\ud83d\\ude00 \\u0000"'):
        assert spelled(decoded(text.encode())) == spelled(DECODER.decode(text))


@pytest.mark.parametrize("options", [{}, {"log_format": "json"}, {"log_images": False}], ids=str)
def test_an_odd_sample_gets_a_receipt_that_matches_its_log(options):
    texts = ["a\ud800b", "\u2028\0😀", "long " * 100, IMAGE, "attachment://0123", ""]
    values = [*ODD_VALUES, datetime.date(2024, 1, 2), IMAGE]
    cases = [(texts[index % len(texts)], value) for index, value in enumerate(values)]
    ids = [2**53 + 1, 10**30, "идентификатор/1", *range(3, len(cases))]

    assert matched_receipts(cases, ids, **options) == len(cases)


TEXTS = st.text(st.characters(exclude_categories=()), max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@settings(max_examples=2, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@for_all(
    st.lists(st.tuples(TEXTS, JSON), min_size=15, max_size=15), st.sampled_from(["eval", "json"])
)
def test_any_text_and_tool_argument_survive_the_log(cases, log_format):
    assert matched_receipts(cases, log_format=log_format) == len(cases)
