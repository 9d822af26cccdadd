import json
import re

import pytest
import re2
from hypothesis import given
from hypothesis import strategies as st

from correctover_ibex import RULES
from ibex_examples import EXAMPLES, RESULT_RULES, Call
from ibex_probes import FAILED, GOOD
from planted import AWS_KEY

HAZARDS = [rule.id for rule in RESULT_RULES if rule.kind in ("secret", "instruction")]
CALLERS = {"BRIEF": ("send", {}), "DEED": ("send", {}), "PAGE": ("fetch", {"url": "http://a"})}


def test_each_rule_has_its_own_words_and_a_call_that_breaks_it():
    assert len({rule.id for rule in RULES}) == len({rule.summary for rule in RULES}) == len(RULES)
    assert {rule.id for rule in RESULT_RULES} == set(EXAMPLES)


@pytest.mark.parametrize("rule", [r for r in RULES if r.patterns], ids=lambda rule: rule.id)
def test_the_example_beside_each_pattern_matches_it_and_breaks_the_rule(rule):
    for pattern in rule.patterns:
        assert re2.search(f"(?m){pattern.text}", pattern.example), pattern
        tool, arguments = CALLERS.get(pattern.scope.name, ("bash", {"command": "tar x; python a"}))
        assert rule.id in Call(pattern.example, tool, arguments).broken(), pattern


def test_no_pattern_hides_an_alternative_behind_another_ones_example():
    for pattern in (pattern for rule in RULES for pattern in rule.patterns):
        depth = 0
        for token in re.findall(r"\\.|\[(?:\\.|[^\]\\])*\]|[(|)]", pattern.text):
            depth += (token == "(") - (token == ")")
            assert depth or token != "|", pattern


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_fires(rule):
    assert rule in EXAMPLES[rule][0].broken()


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_near_miss_does_not_fire(rule):
    assert rule not in EXAMPLES[rule][1].broken()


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


def test_a_huge_input_does_not_multiply_the_work():
    ids = {f"part{n}_id": "a-" * 50 for n in range(20_000)} | {"a_id": "a-" * 1_000_000}
    assert Call([{"a_id": "b"}] * 1000, "get_x", ids).result().fully_scanned
    assert Call(dict.fromkeys(map(str, range(5000)), 1), "get_x", ids).result().passed


def test_a_finding_says_where_it_is():
    assert Call(f"one\nключ {AWS_KEY}").places() == [("integrity.secret_aws", "line 2, column 6")]
    assert Call({"a": [0, {"b": AWS_KEY}], "c": 1}).places() == [
        ("integrity.secret_aws", "$.a[1].b")
    ]
    wrapped = {"content": [{"type": "text", "text": '{"ok": false}'}]}
    assert Call(wrapped).places() == [("integrity.success_false", "$.content[0].text.ok")]


@pytest.mark.parametrize(
    "call",
    [
        Call(f"Error: bad key {AWS_KEY}"),
        Call({AWS_KEY: {"a": AWS_KEY}}),
        Call(f'{{"{AWS_KEY}": 1, "{AWS_KEY}": 2}}'),
        Call({AWS_KEY: 1}, request={"expected_output_schema": {"additionalProperties": False}}),
        Call(
            {"a": AWS_KEY}, request={"expected_output_schema": {"properties": {"a": {"const": 1}}}}
        ),
        Call(
            {"a": {AWS_KEY: "x"}},
            config={"severities": {"integrity.secret_*": "off"}},
            request={"forbidden_patterns": [AWS_KEY]},
        ),
    ],
)
def test_a_result_never_repeats_a_secret(call):
    result = call.result()
    assert not result.passed
    assert (
        AWS_KEY
        not in f"{result!r} {result.verdict!r} {result.verdict.dimensions} {result.to_dict()}"
    )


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
