"""Saved conversations, in each format that `check` reads."""

import json

import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict
from openai.types.responses import ResponseOutputItem
from opentelemetry.sdk.trace import TracerProvider
from pydantic import TypeAdapter

from correctover_ibex import CorrectoverIbexVerifier
from correctover_ibex._transcripts.calls_file import conversations_in_file
from correctover_ibex._transcripts.eval_logs import conversations_in_eval_file
from correctover_ibex._transcripts.events import Answered, Said, Unusable
from json_lines import lines
from planted import TOKEN

VERIFY = CorrectoverIbexVerifier().verify
ASKED, WRONG = {"order_id": 7}, '{"order_id": 8}'
TIMED = f"Wall time: 0.1 seconds\nOutput:\n{WRONG}"
TOLD = ["Find order 7.", ("get_order", ["identity.wrong_record"])]


def told(conversations):
    """The user's words, each call with the rules that it breaks, and each problem."""
    found = []
    for event in (event for conversation in conversations for event in conversation.events):
        if isinstance(event, Answered):
            found.append(
                (event.request.tool_name, [f.rule for f in VERIFY(event.request).findings])
            )
        elif isinstance(event, Said | Unusable):
            found.append(event.text if isinstance(event, Said) else f"! {event.error}")
    return found


def read(text):
    return told(conversations_in_file(text))


USE = {"type": "tool_use", "id": "c1", "name": "get_order", "input": ASKED}
ANTHROPIC = [
    {"role": "user", "content": TOLD[0]},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, USE]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": WRONG}]},
]
ITEMS = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": TOLD[0]}]},
    {"type": "function_call", "call_id": "c1", "name": "get_order", "arguments": json.dumps(ASKED)},
    {"type": "function_call_output", "call_id": "c1", "output": TIMED},
]
GEMINI = [
    {"role": "user", "parts": [{"text": TOLD[0]}]},
    {"role": "model", "parts": [{"functionCall": {"name": "get_order", "args": ASKED}}]},
    {"parts": [{"functionResponse": {"name": "get_order", "response": {"result": WRONG}}}]},
]
BEDROCK = [
    {"role": "user", "content": [{"text": TOLD[0]}]},
    {
        "role": "assistant",
        "content": [{"toolUse": {"toolUseId": "c1", "name": "get_order", "input": ASKED}}],
    },
    {
        "role": "user",
        "content": [{"toolResult": {"toolUseId": "c1", "content": [{"text": WRONG}]}}],
    },
]
LANGCHAIN = [
    HumanMessage(TOLD[0]),
    AIMessage([USE], tool_calls=[{"name": "get_order", "args": ASKED, "id": "c1"}]),
    ToolMessage(WRONG, tool_call_id="c1"),
]
TIME = "2027-01-02T10:00:00.000Z"
FILES = {
    "Gemini": lines({"contents": GEMINI}),
    "Bedrock": lines({"messages": BEDROCK}),
    "LangChain dicts": lines(messages_to_dict(LANGCHAIN)),
    "LangChain dumpd": lines(dumpd(LANGCHAIN)),
    "LangChain models": lines({"messages": [message.model_dump() for message in LANGCHAIN]}),
    "Claude Code": lines(
        {"type": "queue-operation", "sessionId": "s"},
        {"type": "user", "sessionId": "s", "isMeta": True, "message": ANTHROPIC[0]},
        *(
            {"type": m["role"], "sessionId": "s", "timestamp": TIME, "message": m}
            for m in ANTHROPIC
        ),
    ),
    "Gemini CLI": lines(
        {"sessionId": "s", "projectHash": "p"},
        {"id": "1", "timestamp": TIME, "type": "user", "content": GEMINI[0]["parts"]},
        {"$set": {"lastUpdated": TIME}},
        *[
            {
                "id": "2",
                "timestamp": TIME,
                "type": "gemini",
                "toolCalls": [GEMINI[1]["parts"][0]["functionCall"]],
            }
        ]
        * 2,
        {"id": "3", "timestamp": TIME, "type": "user", "content": GEMINI[2]["parts"]},
    ),
    "Codex": lines(
        {"timestamp": TIME, "type": "session_meta", "payload": {"id": "s"}},
        {"timestamp": TIME, "type": "event_msg", "payload": {"type": "token_count"}},
        *({"timestamp": TIME, "type": "response_item", "payload": item} for item in ITEMS),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_users_words_and_the_call(name):
    assert read(FILES[name]) == TOLD


@pytest.mark.parametrize("name", ["Claude Code", "Codex", "Gemini CLI"])
def test_a_log_keeps_its_session_and_its_times(name):
    [conversation] = conversations_in_file(FILES[name])
    assert (conversation.id, conversation.events[-1].time) == ("s", TIME)


def test_spans_give_each_call_once_however_often_the_history_repeats_it(monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    tracer = TracerProvider().get_tracer("test")
    history = [
        {"role": "user", "parts": [{"type": "text", "content": TOLD[0]}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": WRONG}]},
    ]
    call = {"name": "get_order", "call.id": "c1", "call.arguments": json.dumps(ASKED)}
    call = {f"gen_ai.tool.{name}": value for name, value in call.items()}
    steps = [
        {"gen_ai.input.messages": json.dumps(history[:1])},
        call | {"gen_ai.tool.call.result": WRONG},
    ]
    steps += [{"gen_ai.input.messages": json.dumps(history)}]
    with tracer.start_as_current_span("agent"):
        spans = [tracer.start_span("step", attributes=attributes) for attributes in steps]
    for span in spans:
        span.end()
    assert read("\n".join(span.to_json(None) for span in spans)) == TOLD
    assert read("\n".join(span.to_json() for span in spans)) == TOLD

    def otlp(steps):
        made = [
            {
                "traceId": "ab",
                "spanId": str(n),
                "startTimeUnixNano": str(n * 10**9),
                "endTimeUnixNano": "9",
            }
            | {"attributes": [{"key": k, "value": {"stringValue": v}} for k, v in step.items()]}
            for n, step in enumerate(steps)
        ]
        return lines({"resourceSpans": [{"scopeSpans": [{"spans": made}]}]})

    assert read(otlp(steps)) == TOLD
    assert "capture of content" in read(otlp([call]))[0]


@tool
def get_order():
    async def execute(order_id: int):
        """Looks an order up.

        Args:
            order_id: Its number.
        """
        return WRONG

    return execute


@pytest.mark.parametrize("log_format", ["json", "eval"])
def test_each_sample_of_an_inspect_log_is_a_conversation(tmp_path, log_format):
    outputs = [
        ModelOutput.for_tool_call("m", "get_order", ASKED),
        ModelOutput.from_content("m", "No."),
    ]
    for output in outputs:
        output.usage = ModelUsage()
    task = Task([Sample(TOLD[0])], solver=[use_tools(get_order()), generate()])
    model = get_model("mockllm/model", custom_outputs=outputs)
    eval(task, model=model, log_dir=str(tmp_path), log_format=log_format, display="none")
    [path] = tmp_path.glob(f"*.{log_format}")
    is_json = log_format == "json"
    assert (
        read(path.read_text()) if is_json else told(conversations_in_eval_file(str(path)))
    ) == TOLD


def shell(outcome):
    common = {"id": "i", "call_id": "c", "status": "completed"}
    output = [
        {"stdout": "", "stderr": "", "outcome": o}
        for o in ({"type": "exit", "exit_code": 0}, outcome)
    ]
    return [
        common | {"type": "shell_call", "action": {"commands": ["true", "make"]}},
        common | {"type": "shell_call_output", "output": output},
    ]


SEARCH = {"id": "i", "execution": "server", "status": "completed"}
FOUND = {"type": "function", "name": "a", "parameters": {}, "strict": True, "description": TOKEN}
PROGRAM = {"type": "program", "id": "i", "call_id": "c", "code": "f()", "fingerprint": "f"}
RAN = {"type": "program_output", "id": "i", "call_id": "c", "result": "5"}


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (shell({"type": "exit", "exit_code": 0}), ("shell", [])),
        (shell({"type": "exit", "exit_code": 2}), ("shell", ["integrity.exit_code"])),
        (shell({"type": "timeout"}), ("shell", ["integrity.failed_status"])),
        ([PROGRAM, RAN | {"status": "completed"}], ("program", [])),
        ([PROGRAM, RAN | {"status": "incomplete"}], ("program", ["integrity.tool_error"])),
        ([PROGRAM], ("program", ["identity.no_result"])),
        (
            [
                SEARCH | {"type": "tool_search_call", "arguments": {}},
                SEARCH | {"type": "tool_search_output", "tools": [FOUND]},
            ],
            ("tool_search", ["integrity.secret_code_host"]),
        ),
        (
            [{"type": "file_search_call", "id": "i", "queries": [], "status": "failed"}],
            ("file_search", ["integrity.tool_error"]),
        ),
    ],
)
def test_each_kind_of_responses_item_is_paired_with_its_output(items, expected):
    parsed = [TypeAdapter(ResponseOutputItem).validate_python(item) for item in items]
    assert read(lines([item.model_dump() for item in parsed])) == [expected]


def test_a_credential_across_two_blocks_is_found_as_verify_finds_it():
    blocks = [{"type": "text", "text": text} for text in (TOKEN[:9], TOKEN[9:])]
    message = {"role": "tool", "tool_call_id": "c", "content": blocks}
    assert read(lines([message])) == [("unknown", ["integrity.secret_code_host"])]


@pytest.mark.parametrize("item", [{"type": "hologram", "rays": TOKEN}, {"odd": TOKEN}, 5])
def test_an_item_that_is_not_understood_is_reported_and_the_rest_are_read(item):
    inside = {"role": "user", "content": [item, *ANTHROPIC[2]["content"]]}
    for messages in ([*ANTHROPIC[:2], item, ANTHROPIC[2]], [*ANTHROPIC[:2], inside]):
        words, problem, call = read(lines(messages))
        assert [words, call] == TOLD and problem.startswith("!") and TOKEN not in problem


@pytest.mark.parametrize("text", ["a,b\n1,2\n" * 20, lines(*[{"event": "start"}] * 20)])
def test_a_file_in_an_unknown_format_gets_one_message(text):
    [problem] = read(text)
    assert "not a file of calls, or a transcript in a known format" in problem
