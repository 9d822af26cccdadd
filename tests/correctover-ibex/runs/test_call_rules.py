"""What a policy can say on calls."""

import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from correctover_ibex import CorrectoverIbexConfig, CorrectoverIbexVerifier, VerificationRequest
from counterfoil_core import InputError


def run_under(general=None, principal=None, **tools):
    tables = {name.replace("_any", "_*"): {"call_rules": rules} for name, rules in tools.items()}
    config = CorrectoverIbexConfig(call_rules=general or {}, tools=tables)
    return CorrectoverIbexVerifier(config).run(principal=principal)


def rules(run, tool, arguments=None, **options):
    permit = run.authorize(tool, arguments or {}, **options)
    return sorted({finding.rule.removeprefix("action.") for finding in permit.findings})


def test_only_allowed_tools_run_and_a_denial_wins():
    run = run_under({"allow": ["get_*", "pay"], "deny": ["get_secret*"]}, wipe={"allow": ["wipe"]})
    assert [t for t in ("get_a", "pay", "pay2", "get_secrets", "wipe") if not rules(run, t)] == [
        "get_a",
        "pay",
    ]


def test_arguments_that_json_cannot_spell_are_judged_as_the_tool_reads_them(tmp_path):
    run = run_under({"workspace": str(tmp_path)}, pay={"max_total": {"usd": 10}})
    assert rules(run, "save", {"path": tmp_path / "it's é"}) == []
    assert rules(run, "save", {"path": tmp_path.parent / "it's é"}) == ["outside_workspace"]
    assert rules(run, "save", {"path": f"{tmp_path}-beside/a"}) == ["outside_workspace"]
    assert rules(run, "pay", {"usd": Decimal("9.5")}) == []
    assert rules(run, "pay", {"usd": Decimal("0.6")}) == ["over_total"]
    takes_an_id = {"inputSchema": {"properties": {"id": {"type": "integer"}}}}
    assert rules(run, "get_post", {"id": 2**62}, tool_definition=takes_an_id) == []
    assert rules(run, "other", {1: "a", "1": "b"}) == ["unchecked"]
    arguments = {"text": "cut \ud83d"}
    request = VerificationRequest("other", arguments, "Saved the note.")
    assert run.verify(request, action=run.authorize("other", arguments)).passed


def test_arguments_must_fit_the_policys_schema_and_the_hosts():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    run = run_under(pay={"schema": schema})
    assert rules(run, "pay", {"n": 1}) == []
    assert run.authorize("pay", {"n": "1"}).findings[0].where == "$.n"
    assert rules(run, "other", tool_definition={"inputSchema": schema}) == ["bad_arguments"]


@pytest.mark.parametrize("schema", [{"type": 5}, {"$ref": "#/$defs/gone"}, "object"])
def test_an_input_schema_that_cannot_be_used_is_named(schema):
    permit = run_under().authorize("other", {}, tool_definition={"inputSchema": schema})
    assert permit.passed and [f.rule for f in permit.findings] == ["action.schema_not_applied"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"usd": 100, "to": "a@x.example"}, []),
        ({"usd": 100.5, "to": "a@x.example"}, ["condition"]),
        ({"to": "a@x.example"}, ["condition_failed"]),
        ({"usd": "5", "to": "a@x.example"}, ["condition_failed"]),
        ({"usd": float("nan"), "to": "a@x.example"}, ["condition_failed"]),
        ({"usd": 2**70, "to": "a@x.example"}, ["condition_failed"]),
        ({"usd": 1, "to": "a@x.example\0@evil.example"}, ["condition_failed"]),
        ({"usd": 1, "to": "a@x.example\0@evil.example\ud83d"}, ["condition_failed"]),
    ],
)
def test_a_condition_allows_only_if_it_is_true(arguments, expected):
    run = run_under(pay={"conditions": ["!(args.usd > 100) && args.to.endsWith('@x.example')"]})
    assert rules(run, "pay", arguments) == expected


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from(["<", "<=", ">", ">="]),
    st.sampled_from(["0", "100", "99.5"]),
    st.sampled_from([0, 100, 99.5, True, None, "100", [1]]) | st.integers() | st.floats(),
)
@example("<", "0", -(2**63) - 1)
@example(">", "0", 2**64)
def test_a_plain_bound_means_what_it_means_to_the_engine(comparison, limit, value):
    plain = f"args.n {comparison} {limit}"
    one, other = (run_under({"conditions": [source]}) for source in (plain, f"({plain})"))
    assert rules(one, "pay", {"n": value}) == rules(other, "pay", {"n": value})


def test_a_condition_sees_the_principal_and_the_run_and_may_escalate():
    condition = {"require": "principal == 'user:ana' && run.calls < 1", "otherwise": "escalate"}
    assert rules(run := run_under(None, "user:ana", pay={"conditions": [condition]}), "pay") == []
    assert run.authorize("pay", {}).ibex_decision == "ESCALATE"
    assert rules(run_under(None, "user:bo", pay={"conditions": [condition]}), "pay") == [
        "condition"
    ]


def test_a_tools_own_table_lifts_no_general_restriction():
    run = run_under({"conditions": ["args.n < 5"]}, pay={"conditions": ["args.n < 50"]})
    assert rules(run, "pay", {"n": 10}) == ["condition"]


@pytest.mark.parametrize(
    "table",
    [
        {"conditions": ["args.n >"]},
        {"conditions": ["arguments.n > 1"]},
        {"conditions": ["1 + 1"]},
        {"conditions": "args.n > 1"},
        {"deny": "pay"},
        {"max_call": 1},
        {"max_calls": "1"},
        {"reads_only": "false"},
        {"schema": {"type": "nothing"}},
        {"allowed_hosts": ["https://a.example/"]},
    ],
)
def test_a_bad_setting_is_refused_when_it_is_loaded(table):
    with pytest.raises(InputError):
        CorrectoverIbexConfig(tools={"pay": {"call_rules": table}})


def test_paths_stay_in_the_workspace(tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "out").symlink_to(tmp_path)
    run = run_under({"workspace": str(work)})
    for path in ("a.txt", f"{work}/new/../a", "out/work/a", "."):
        assert rules(run, "read_file", {"path": path}) == []
    outside = ("../a", "out/a", "out/../a", f"{work}2/a", "/etc/hosts", "~/a", "file:///etc/hosts")
    for path in (*outside, "a\0", "..\\a"):
        assert rules(run, "read_files", {"paths": ["a", path]}) == ["outside_workspace"], path
    assert rules(run, "move", {"source": "a", "destination": "out/a"}) == ["outside_workspace"]
    assert rules(run, "read_file", {"path": "a"}, cwd=str(tmp_path)) == ["outside_workspace"]
    for command in ("cat ../a", "cd .. && ls", "ls > /tmp/a", "cp a $OUT", "tar --file=/a -c ."):
        assert rules(run, "bash", {"command": command}) == ["outside_workspace"], command
    for command in ("cd src && cat ../a 2>/dev/null", "/usr/bin/sed -n '/a/p' b", "echo /a"):
        assert rules(run, "bash", {"command": command}) == [], command


@pytest.mark.parametrize(
    ("link", "allowed"),
    [
        ("https://API.a.example:8443/x?next=https://b.example", True),
        ("https://x.y.cdn.example./", True),
        ("api.a.example/x", True),
        ("https://cdn.example", False),
        ("https://evilcdn.example", False),
        ("https://api.a.example.evil.example", False),
        ("https://api.a.example@evil.example", False),
        ("https://evil.example\\@api.a.example", False),
        ("https://evil.example#@api.a.example", False),
        ("//evil.example", False),
        ("http://[::1]/", False),
        ("file:///etc/hosts", False),
    ],
)
def test_only_allowed_hosts_are_contacted(link, allowed):
    run = run_under({"allowed_hosts": ["api.a.example", "*.cdn.example"]})
    assert rules(run, "fetch", {"url": link}) == ([] if allowed else ["host_denied"])
    assert rules(run, "bash", {"command": ["curl", "-o", "a.json", link]}) == rules(
        run, "fetch", {"url": link}
    )


def test_the_tools_of_one_pattern_share_its_limits_even_in_parallel():
    run = run_under(pay_any={"max_total": {"usd": 1}})
    with ThreadPoolExecutor(8) as pool:
        permits = pool.map(lambda n: run.authorize(f"pay_{n % 3}", {"usd": 0.1}), range(200))
    assert sum(permit.passed for permit in permits) == 10


@pytest.mark.parametrize("usd", [-5, "many", None, True, float("inf"), {"a": 1}])
def test_an_amount_that_cannot_be_added_does_not_allow(usd):
    assert rules(run_under(pay={"max_total": {"usd": 9}}), "pay", {"usd": usd}) == [
        "condition_failed"
    ]


def test_amounts_are_summed_through_lists_and_a_denied_call_costs_nothing():
    run = run_under(pay={"max_total": {"items.usd": 10}, "max_calls": 2})
    assert rules(run, "pay", {"items": [{"usd": 6}, {"usd": "4.50"}]}) == ["over_total"]
    assert rules(run, "pay", {"items": [{"usd": 6}]}) == rules(run, "pay", {"items": []}) == []
    assert rules(run, "pay", {"items": [{"usd": 1}]}) == ["too_many_calls"]


def test_a_rate_is_held_over_a_sliding_window(monkeypatch):
    run, passed = run_under({"rate": {"calls": 2, "seconds": 10}}), []
    for second in (0, 6, 9, 10, 15, 16):
        monkeypatch.setattr(time, "time", lambda second=second: 1000.0 + second)
        passed.append(run.authorize("ping", {}).passed)
    assert passed == [True, True, False, True, False, True]


def test_a_tool_runs_only_after_another_succeeded_and_never_after_a_third():
    run = run_under(deploy={"only_after": ["test*"], "never_after": ["browse"]})
    run.verify(VerificationRequest("tests", {}, "boom", is_error=True))
    assert rules(run, "deploy") == ["too_early"]
    run.verify(VerificationRequest("tests", {}, "3 passed"))
    assert rules(run, "deploy") == rules(run, "browse") == []
    assert rules(run, "deploy") == ["too_late"]


def test_limits_also_count_the_calls_outside_any_run():
    verifier = CorrectoverIbexVerifier(CorrectoverIbexConfig(call_rules={"max_calls": 1}))
    assert [verifier.authorize("a", {}).passed for _ in range(2)] == [True, False]
    assert verifier.run().authorize("a", {}).passed


def test_a_severity_changes_a_rule_on_calls():
    config = CorrectoverIbexConfig(severities={"action.destructive_sql": "escalate"})
    permit = CorrectoverIbexVerifier(config).authorize("db", {"sql": "DROP TABLE a"})
    assert permit.ibex_decision == "ESCALATE"


@pytest.mark.parametrize("key", ["command", "patch", "input", "diff"])
@pytest.mark.parametrize(
    "patch",
    [
        "*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch",
        "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-x\n+y\n--- a/old\n+++ /dev/null\n",
    ],
)
def test_a_patch_stays_in_the_workspace(tmp_path, key, patch):
    run = run_under({"workspace": str(tmp_path)})
    assert rules(run, "apply_patch", {key: patch.format("src/a.py")}) == []
    assert rules(run, "apply_patch", {key: patch.format("../a.py")}) == ["outside_workspace"]
    for program in "apply_patch", "git apply":
        command = f"{program} <<'END'\n{patch}\nEND"
        assert rules(run, "bash", {"command": command.format("a.py")}) == []
        assert rules(run, "bash", {"command": command.format("../a.py")}) == ["outside_workspace"]
