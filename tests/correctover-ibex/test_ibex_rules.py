import json
import re
from dataclasses import dataclass, replace

import pydantic
import pytest
import re2
from hypothesis import given
from hypothesis import strategies as st

from correctover_ibex import RULES
from counterfoil_core import InputError
from ibex_examples import EXAMPLES, RESULT_RULES, Call
from ibex_probes import FAILED, GOOD

KEY = "AKIA" + "Q7" * 8
HAZARDS = [rule.id for rule in RESULT_RULES if rule.kind in ("secret", "instruction")]
CALLERS = {"BRIEF": ("send", {}), "DEED": ("send", {}), "PAGE": ("fetch", {"url": "http://a"})}


def broken(call):
    return {finding.rule for finding in call.result().findings}


def places(call):
    return [(finding.rule, finding.where) for finding in call.result().findings]


def test_each_rule_has_its_own_words_and_a_call_that_breaks_it():
    assert len({rule.id for rule in RULES}) == len({rule.summary for rule in RULES}) == len(RULES)
    assert {rule.id for rule in RESULT_RULES} == set(EXAMPLES)


@pytest.mark.parametrize("rule", [r for r in RULES if r.patterns], ids=lambda rule: rule.id)
def test_the_example_beside_each_pattern_matches_it_and_breaks_the_rule(rule):
    for pattern in rule.patterns:
        assert re2.search(f"(?m){pattern.text}", pattern.example), pattern
        tool, arguments = CALLERS.get(pattern.scope.name, ("bash", {"command": "tar x; python a"}))
        assert rule.id in broken(Call(pattern.example, tool, arguments)), pattern


def test_no_pattern_hides_an_alternative_behind_another_ones_example():
    for pattern in (pattern for rule in RULES for pattern in rule.patterns):
        depth = 0
        for token in re.findall(r"\\.|\[(?:\\.|[^\]\\])*\]|[(|)]", pattern.text):
            depth += (token == "(") - (token == ")")
            assert depth or token != "|", pattern


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_fires(rule):
    assert rule in broken(EXAMPLES[rule][0])


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_near_miss_does_not_fire(rule):
    assert rule not in broken(EXAMPLES[rule][1])


@pytest.mark.parametrize(("tool", "arguments", "output"), FAILED, ids=lambda v: str(v)[:30])
def test_a_failure_is_stopped(tool, arguments, output):
    assert not Call(output, tool, arguments).result().passed


@pytest.mark.parametrize(("tool", "arguments", "output"), GOOD, ids=lambda v: str(v)[:30])
def test_a_good_result_is_allowed(tool, arguments, output):
    result = Call(output, tool, arguments).result()
    assert result.passed, result.findings


@pytest.mark.parametrize("rule", HAZARDS)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: {"items": [{"note": f"first line\n{text}"}]},
        lambda text: json.dumps({"note": f"first line\n{text}"}),
        lambda text: json.dumps({"content": json.dumps({"note": f"first line\n{text}"})}),
        lambda text: json.dumps({"note": text}).replace("/", "\\/"),
        lambda text: f"Error: boom\r\n{text}".encode(),
        lambda text: RuntimeError(text),
        lambda text: f"\x1b[31m{text}\x1b[0m",
    ],
)
def test_a_hazard_is_found_however_it_is_wrapped_and_whatever_the_tool(rule, wrap):
    example = EXAMPLES[rule][0]
    result = Call(wrap(example.output), "bash", {"command": "cat notes"}).result()
    assert rule in {finding.rule for finding in result.findings}
    assert not result.safe_to_show


def test_a_secret_is_found_inside_any_kind_of_object():
    @dataclass
    class Box:
        _item: object

    class Model(pydantic.BaseModel):
        item: str

    for output in (
        Box({KEY}),
        Model(item=KEY),
        [KEY.encode()],
        {KEY: 1},
        {1: (2**70, KEY)},
        {(1, 2): KEY},
    ):
        assert "integrity.secret_aws" in broken(Call(output))


@pytest.mark.parametrize(
    "text",
    [
        "     1\t-----BEGIN PRIVATE" + " KEY-----\n     2\tMIIEow",
        "password: " + "P@ss$w0rd1",
        "password: " + "h7x2kq9w==",
        {"password": "h7&" + "x2kq9w"},
        [{"name": "DB_PASSWORD", "value": "h7x2" + "kq9w"}],
        "- name: DB_PASS\n  value: " + "h7x2kq9w",
        "<password>" + "h7x2kq9w</password>",
        "**API key:** " + "h7x2kq9w",
        "DEPLOY_TOKEN=" + "h7x2kq9w" * 2,
        {"page": "\f" + KEY},
        repr({"log": "\x1b[1m" + KEY}),
        '{"a": "\\u0041' + KEY[1:] + '", "a": 1}',
    ],
)
def test_an_awkwardly_placed_secret_is_found(text):
    assert not Call(text).result().safe_to_show


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\bconfidential\b", "first\nconfidential"),
        (r"^\d{3}-\d\d$", "123-45"),
        (r"top\s+secret", "top\nsecret"),
        (r"C:\\new", r"C:\new"),
        ('"x" y', 'say "x" y'),
    ],
)
@pytest.mark.parametrize(
    "wrap",
    [
        str,
        lambda text: {"a": [text]},
        lambda text: repr({"a": text}),
        lambda text: {"content": [{"type": "text", "text": json.dumps({"a": text})}]},
        lambda text: "{}\n" + json.dumps({"a": text}),
    ],
)
def test_a_users_pattern_matches_a_string_in_data_as_it_would_in_text(pattern, text, wrap):
    request = {"forbidden_patterns": [pattern]}
    assert "integrity.forbidden_pattern" in broken(Call(wrap(text), request=request))
    assert "integrity.forbidden_pattern" not in broken(Call(wrap("a\nb"), request=request))


async def never(request):
    return False


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"integrity_rules": {"forbidden_patterns": [r"\bпароль\b"]}}, "only ASCII"),
        ({"schema_rules": {"schema": {"name": "string"}}}, "no keyword"),
        ({"rules": [{"id": "cost.a", "summary": "A.", "pattern": p} for p in "ab"]}, "two rules"),
        ({"rules": [{"id": "cost.a", "summary": "A.", "check": never}]}, "not async"),
    ],
)
def test_a_policy_that_would_not_do_what_it_says_is_refused(config, cause):
    with pytest.raises(InputError, match=cause):
        Call("ok", config=config).result()


def test_a_schema_for_a_string_does_not_lift_require_json():
    config = {"schema_rules": {"require_json": True}}
    call = Call("Paris", config=config, request={"expected_output_schema": {"type": "string"}})
    assert broken(call) == {"schema.not_json"}


def test_a_huge_input_does_not_multiply_the_work():
    ids = {f"part{n}_id": "a-" * 50 for n in range(20_000)} | {"a_id": "a-" * 1_000_000}
    assert Call([{"a_id": "b"}] * 1000, "get_x", ids).result().fully_scanned
    assert Call(dict.fromkeys(map(str, range(5000)), 1), "get_x", ids).result().passed


def test_a_huge_unclosed_tag_is_scanned_to_its_end():
    assert broken(Call("<" + "a" * 3_000_000 + " " + KEY)) >= {"integrity.secret_aws"}


def test_a_secret_after_many_harmless_lookalikes_is_found():
    text = "password = settings.password_v2\n" * 500 + "password = " + "h7x2kq9w"
    assert "integrity.secret_assignment" in broken(Call(text))


def test_a_finding_says_where_it_is():
    assert places(Call(f"one\nключ {KEY}")) == [("integrity.secret_aws", "line 2, column 6")]
    assert places(Call({"a": [0, {"b": KEY}], "c": 1})) == [("integrity.secret_aws", "$.a[1].b")]
    wrapped = {"content": [{"type": "text", "text": '{"ok": false}'}]}
    assert places(Call(wrapped)) == [("integrity.success_false", "$.content[0].text.ok")]


@pytest.mark.parametrize(
    "call",
    [
        Call(f"Error: bad key {KEY}"),
        Call({KEY: {"a": KEY}}),
        Call(f'{{"{KEY}": 1, "{KEY}": 2}}'),
        Call({KEY: 1}, request={"expected_output_schema": {"additionalProperties": False}}),
        Call({"a": KEY}, request={"expected_output_schema": {"properties": {"a": {"const": 1}}}}),
        Call(
            {"a": {KEY: "x"}},
            config={"severities": {"integrity.secret_*": "off"}},
            request={"forbidden_patterns": [KEY]},
        ),
    ],
)
def test_a_result_never_repeats_a_secret(call):
    result = call.result()
    assert not result.passed
    assert (
        KEY not in f"{result!r} {result.verdict!r} {result.verdict.dimensions} {result.to_dict()}"
    )


def test_each_schema_violation_has_its_path_with_a_schema_or_a_model():
    class Line(pydantic.BaseModel):
        quantity: int = pydantic.Field(gt=0)

    class Order(pydantic.BaseModel):
        name: str
        lines: list[Line]

    output = {"lines": [{"quantity": 0}, {"quantity": "many"}]}
    for schema in (Order, Order.model_json_schema()):
        assert places(Call(output, request={"expected_output_schema": schema})) == [
            ("schema.missing_field", "$.name"),
            ("schema.out_of_range", "$.lines[0].quantity"),
            ("schema.wrong_type", "$.lines[1].quantity"),
        ]


def test_a_models_own_validators_run():
    class Even(pydantic.BaseModel):
        n: int

        @pydantic.field_validator("n")
        @classmethod
        def even(cls, n):
            assert n % 2 == 0
            return n

    call = Call({"n": 3}, config={"schema_rules": {"schema": Even}})
    assert places(call) == [("schema.violation", "$.n")]
    assert replace(call, output=Even(n=2)).result().passed


@pytest.mark.parametrize("text", ["Paris", "42", "true", '"quoted"'])
def test_plain_text_meets_a_schema_for_a_string(text):
    assert Call(text, request={"expected_output_schema": {"type": "string"}}).result().passed


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 70, "completion_tokens": 30, "total_tokens": 100},  # OpenAI, Mistral
        {"input_tokens": 70, "output_tokens": 30, "input_tokens_details": {"cached_tokens": 9}},
        {"input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": 30},  # Anthropic
        {"promptTokenCount": 70, "candidatesTokenCount": 10, "thoughtsTokenCount": 20},  # Gemini
        {"usage_metadata": {"prompt_token_count": 70, "candidates_token_count": 30}},
        {"usage": {"inputTokens": 70, "outputTokens": 30, "totalTokens": 100}},  # Bedrock
        {"meta": {"billed_units": {"input_tokens": 70.0, "output_tokens": 30.0}}},  # Cohere
        {"prompt_eval_count": 70, "eval_count": 30, "total_duration": 10**9},  # Ollama
        pydantic.create_model("Usage", input_tokens=(int, 70), output_tokens=(int, 30))(),
    ],
)
def test_usage_is_read_as_each_provider_reports_it(usage):
    def rules(slack):
        budgets = {"max_tokens": 100, "max_input_tokens": 70, "max_output_tokens": 30}
        prices = {"usd_per_million_input": 1e6, "usd_per_million_output": 2e6}
        cost = {name: n + slack for name, n in (budgets | {"max_usd": 130}).items()} | prices
        return broken(Call("ok", config={"cost_rules": cost}, request={"token_usage": usage}))

    assert rules(0) == set()
    assert rules(-1) == {
        f"cost.{n}" for n in ("total_tokens", "input_tokens", "output_tokens", "money")
    }


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"finish_reason": "model_length"}]},
        {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
        {"stop_reason": "max_tokens"},
        {"candidates": [{"finishReason": "MAX_TOKENS"}]},
        {"stopReason": "max_tokens"},
        {"finish_reason": "MAX_TOKENS"},
        {"done_reason": "length"},
    ],
)
def test_a_reply_cut_off_by_a_token_limit_is_stopped(reply):
    assert broken(Call(reply)) == {"cost.cut_off"}


def test_what_was_not_measured_is_not_checked():
    def statuses(call):
        return [d.status for d in call.result().verdict.dimensions.values()]

    assert statuses(Call("5")) == [
        "pass",
        "not_checked",
        "pass",
        "pass",
        "not_checked",
        "not_checked",
    ]
    full = {"latency_ms": 1, "token_usage": {"total": 1}, "expected_output_schema": {}}
    assert statuses(Call("5", request=full)) == ["pass"] * 6
    assert (
        statuses(Call("5", request=full, config={"cost_rules": {"max_usd": 1}}))[5] == "not_checked"
    )


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("get_order", {"order_id": 7}, {"id": 8}),
        ("get_order", {"order_id": 7.0}, {"order_id": 8.0}),
        ("get_user", {"username": "ann"}, {"username": "joann"}),
        ("get", {"id": "7"}, {"data": {"id": 17}}),
        ("getOrder", {"orderId": "A1"}, {"order": {"order_id": "A2"}}),
        ("get_issue", {"repo": "a", "issue_number": 7}, {"id": 991, "number": 8}),
        ("get_pull_request", {"pullNumber": 7}, {"id": 56, "number": 8}),
        ("getIssue", {"issueIdOrKey": "AB-1"}, {"id": "1002", "key": "AB-2"}),
        ("get_user_profile", {"user_id": "U1"}, {"ok": True, "user": {"id": "U2"}}),
        ("obtener_cliente", {"id_cliente": 5}, {"id_cliente": 6}),
        ("get_video", {"video_id": "a1"}, {"items": [{"id": "b2"}]}),
        ("get_quote", {"symbol": "AAPL"}, [{"symbol": "MSFT"}]),
        ("get_order", {"order_id": 7}, {"content": [{"type": "text", "text": '{"order_id": 8}'}]}),
        ("get_user", {"user_id": "ann_lee_12"}, {"name": "Bo Lee"}),
    ],
)
def test_another_record_than_the_one_asked_for_is_stopped(tool, arguments, output):
    assert Call(output, tool, arguments).result().verdict.dimensions["identity"].status == "fail"


@pytest.mark.parametrize(
    "filler", ["A", "a", "\\", "`", "\n", "Error", "<a>", '{"a":', "password= ", "天"]
)
def test_a_secret_at_the_very_end_of_a_large_output_is_found(filler):
    call = Call(
        filler * (3_000_000 // len(filler)) + "! " + KEY,
        request={"forbidden_patterns": ["(a+)+$x"]},
    )
    assert "integrity.secret_aws" in broken(call)


NAMES = st.from_regex(
    r"id|errors?|status|code|message|content|text|type|data|result|choices|usage", fullmatch=True
)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | NAMES
DATA = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(NAMES | st.integers(), inner, max_size=4)
    ),
)


@given(
    st.sampled_from(["bash", "get_user", "read_file", "x"]),
    DATA,
    DATA | st.binary(),
    st.sampled_from([repr, lambda v: v]),
)
def test_any_input_and_output_get_a_decision(tool, arguments, output, spell):
    result = Call(spell(output), tool, arguments, request={"token_usage": output}).result()
    assert result.fully_scanned
    assert result.passed == (result.decision["decision"] == "ALLOW")
