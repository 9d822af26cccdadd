"""Which back end is used, and which settings are refused."""

import subprocess
import sys

import pytest

from counterfoil_core import InputError
from shield_server import KEY, TEXT
from veroq_agentmesh import CheckError, Finding, Findings, ShieldEvaluator


def test_with_neither_key_nor_sources_nothing_is_sent_and_both_ways_are_named(shield):
    with pytest.raises(InputError, match=r"sources=.*VEROQ_API_KEY"):
        ShieldEvaluator().evaluate(TEXT)
    assert not shield.calls


@pytest.mark.parametrize("sources", [[TEXT], TEXT, iter([TEXT]), [], [" "]])
def test_sources_keep_the_text_on_this_machine_even_with_a_key(shield, sources):
    report = ShieldEvaluator(KEY, model=None).evaluate(TEXT, sources=sources)
    assert report.backend == "embedded"
    assert report.passed is (sources not in ([], [" "]))
    assert not shield.calls


def test_a_chosen_back_end_is_used_and_says_that_it_ignored_the_sources(shield):
    report = ShieldEvaluator(KEY, backend="hosted").evaluate(TEXT, sources=["A private note."])
    assert "sources were not used" in report.notes[0]
    assert "private" not in str(shield.calls[0].body)


def test_a_back_end_of_ones_own_gets_the_same_report():
    class Doubter:
        name = "doubter"

        def check(self, request):
            if request.text == "offline":
                raise CheckError("the doubter is away")
            return Findings([Finding(request.text, "contradicted", 0.9)])

    evaluator = ShieldEvaluator(backend=Doubter())
    assert evaluator.evaluate(TEXT).reason == "1 of 1 claims contradicted"
    assert evaluator.evaluate("offline").error == "the doubter is away"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("backend", "cloud"),
        ("max_claims", 0),
        ("max_claims", 11),
        ("accuracy_threshold", 70),
        ("accuracy_threshold", float("nan")),
        ("min_entailment", 0),
        ("mode", "both"),
        ("timeout", None),
        ("retries", -1),
        ("retries", True),
        ("allow_unverifiable", "false"),
        ("block_on_contradiction", None),
        ("store_claims", "no"),
        ("accuracy_threshold", False),
        ("model", False),
        ("backend", 3),
        ("shield_fn", "veroq.shield"),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        ShieldEvaluator(**{name: value})


@pytest.mark.parametrize("form", ["127.0.0.1:{}", "ftp://127.0.0.1:{}", "http://a:b@127.0.0.1:{}"])
def test_an_unusable_address_is_refused(shield, form):
    with pytest.raises(InputError, match="base_url"):
        ShieldEvaluator(KEY, form.format(shield.server_port)).evaluate(TEXT)


@pytest.mark.parametrize(
    ("text", "sources"), [(None, ["a"]), (b"a", ["a"]), ("a", [b"a"]), ("a", {"name": 1})]
)
def test_text_and_sources_must_be_strings(text, sources):
    with pytest.raises(InputError, match="string"):
        ShieldEvaluator(model=None).evaluate(text, sources=sources)


@pytest.mark.parametrize(
    ("text", "source"),
    [("a" * 500_001, "a"), ("a", "a" * 20_000_001), ("Cats purr.\n" * 5001, "a")],
    ids=range(3),
)
def test_input_past_a_limit_fails_and_names_it(text, source):
    assert "limit" in ShieldEvaluator(model=None).evaluate(text, sources=[source]).error


def run_python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_the_check_without_a_model_imports_no_heavy_library():
    done = run_python(
        "import sys; from veroq_agentmesh import *\n"
        "assert ShieldEvaluator(model=None).evaluate('Cats purr.', sources=['Cats purr.']).passed\n"
        "print({'torch', 'transformers', 'httpx', 'agents', 'agent_os', 'typer'} & {*sys.modules})"
    )
    assert done.stdout == "set()\n", done.stderr


@pytest.mark.parametrize(
    ("use", "extra"),
    [
        ("v.ShieldEvaluator().evaluate('a', sources=['a'])", "[local]"),
        ("v.create_veroq_guardrail()", "[openai-agents]"),
        ("v.veroq_output_guardrail", "[openai-agents]"),
    ],
)
def test_a_missing_extra_is_named(use, extra):
    hidden = "import sys; sys.modules.update(torch=None, agents=None)"
    done = run_python(f"{hidden}; import veroq_agentmesh as v; {use}")
    assert extra in done.stderr.splitlines()[-1]


def test_documents_given_as_source_are_not_sent(online, shield):
    with pytest.raises(InputError, match="sources="):
        online.evaluate(TEXT, source=["A private note."])
    assert not shield.calls


@pytest.mark.parametrize(
    "setting", [{"ledger": "receipts.jsonl"}, {"api_key": b"key"}, {"min_entailment": "high"}]
)
def test_a_setting_of_the_wrong_type_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ShieldEvaluator(**setting)


@pytest.mark.parametrize(
    "findings",
    [
        None,
        Findings([Finding("A", "supported", 1)], score=float("nan")),
        Findings([Finding("A", "supported", 1)], score=95),
        Findings([Finding("A", "supported", 1), Finding("B", "Contradicted", 1)], score=0.9),
    ],
)
def test_nonsense_from_ones_own_back_end_fails_the_report(findings):
    class Own:
        name = "own"

        def check(self, request):
            return findings

    report = ShieldEvaluator(backend=Own()).evaluate(TEXT)
    assert (report.passed, report.trust_score, bool(report.error)) == (False, 0, True)
