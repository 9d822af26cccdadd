import json
import subprocess
import sys

import pytest

from core_samples import PUBLIC, STRANGER, fill, lines_of
from view_samples import ODD_METADATA, damage, failure, mixed, run, write, write_plain


def lines_shown(*arguments):
    done = run("show", *arguments)
    assert done.returncode == 0, done.stderr
    return [int(row.split()[0]) for row in done.stdout.splitlines()[1:]]


def test_the_table_has_a_row_for_each_record_and_says_that_nothing_was_verified(location):
    receipts = write(location, mixed())
    done = run("show", location)
    heading, *rows = done.stdout.splitlines()
    assert [row.split()[3] for row in rows] == [receipt.id for receipt in receipts]
    assert rows[1].split(None, 6)[4:] == ["correction", "support", "tool.call: the tool timed out"]
    assert rows[4][heading.index("DETAIL") :] == "a claim: no evidence"
    assert (done.returncode, done.stderr.split(":")[0]) == (0, "Nothing was verified")


def test_an_id_from_a_narrow_terminal_can_be_pasted_into_prove(ledger):
    rows = run("show", ledger, env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, rows)) <= 80
    assert run("prove", ledger, rows[2].split()[3], "-o", "-").returncode == 0


def test_wide_characters_keep_the_columns_in_line_and_long_text_is_wrapped(tmp_path):
    write(tmp_path / "l", [failure("支援", "word " * 30), failure("abcd", "short")])
    _, wide, *rest, plain = run("show", tmp_path / "l", env={"COLUMNS": "140"}).stdout.splitlines()
    assert wide.index("tool.call") + 2 == plain.index("tool.call")
    assert max(map(len, rest)) <= 140
    assert (wide + "".join(rest)).count("word") == 30


def test_a_key_verifies_and_the_verdict_stays_off_stdout(location):
    receipts = write(location, mixed())
    done = run("show", location, "--key", PUBLIC, "--json")
    assert list(map(json.loads, done.stdout.splitlines())) == [r.record for r in receipts]
    assert (done.returncode, done.stderr[:22]) == (0, "OK: 6 records verified")


def test_a_record_that_fails_verification_is_named_and_not_shown_even_when_filtered_out(ledger):
    damage(ledger, "edited")
    done = run("show", ledger, "--key", PUBLIC, "--kind", "action")
    assert (done.returncode, "line 2: the signature" in done.stderr) == (1, True)
    assert "succeeded" not in run("show", ledger, "--key", PUBLIC).stdout


def test_a_strangers_key_shows_nothing(ledger):
    done = run("show", ledger, "--key", STRANGER.public_key)
    assert (done.returncode, done.stdout) == (1, "")


def test_a_line_that_is_not_a_record_is_named_without_a_key(ledger):
    damage(ledger, "junk")
    done = run("show", ledger)
    assert "warning: line 2: the line is not UTF-8" in done.stderr
    assert len(done.stdout.splitlines()) == 7


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ("--kind action --kind unknown", [1, 5]),
        ("--source correctover-ibex --agent billing", [3]),
        ("--tool search", [1, 2]),
        ("--rule latency --rule match", [2, 3, 4]),
        ("--kind correction --last 2", [4, 6]),
        ("--agent supp", []),
    ],
)
def test_filters_combine_and_a_repeated_one_widens(ledger, options, lines):
    assert lines_shown(ledger, *options.split()) == lines


def test_a_receipt_is_found_by_its_id(ledger):
    assert lines_shown(ledger, "--id", json.loads(lines_of(ledger)[3])["correctionId"]) == [4]


def test_times_are_compared_in_utc_and_until_takes_in_its_whole_day_or_second(tmp_path):
    path = tmp_path / "plain.jsonl"
    write_plain(
        path, ["2026-03-01T01:00:00+02:00", "2026-03-01T23:59:59.5Z", "2026-03-02T00:00:00Z"]
    )
    assert lines_shown(path, "--since", "2026-03-01", "--until", "2026-03-01") == [2]
    assert lines_shown(path, "--until", "2026-03-01 23:59:59") == [1, 2]
    assert lines_shown(path, "--since", "2026-03-02T01:00+01:00") == [3, 4]


def test_the_published_hooks_failing_scorers_count_as_rules(tmp_path):
    write_plain(tmp_path / "plain.jsonl", ["0001-01-01T00:00:00+05:00"])
    assert lines_shown(tmp_path / "plain.jsonl", "--key", PUBLIC, "--rule", "includes") == [2]


def test_metadata_of_any_shape_is_shown_and_filtered(tmp_path):
    write(tmp_path / "l", [failure(**metadata) for metadata in ODD_METADATA])
    assert lines_shown(tmp_path / "l") == [1, 2, 3, 4, 5]
    assert lines_shown(tmp_path / "l", "--rule", "one", "--rule", "by-name") == [1, 3]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_no_control_code_reaches_the_terminal(tmp_path, options):
    text = "a\x1b[2J\x9b\x07\r\n\x7f\u202eb"
    write(tmp_path / "l", [failure(text, text)])
    rows = run("show", tmp_path / "l", *options).stdout.split("\n")
    assert len(rows) == (2 if options else 3)
    assert all(row.isprintable() for row in rows)


def test_a_ledger_saved_again_on_windows_shows_the_same(ledger):
    before = run("show", ledger)
    ledger.write_bytes(b"\xef\xbb\xbf" + ledger.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    after = run("show", ledger)
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr)


def test_rows_past_those_that_set_the_widths_stay_in_line(tmp_path):
    fill(tmp_path / "l", 1500)
    rows = run("show", tmp_path / "l").stdout.splitlines()[1:]
    assert [int(row.split()[0]) for row in rows] == list(range(1, 1501))
    assert len({row.index("agent:qa") for row in rows}) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.jsonl", "No such file"),
        ("receipts.jsonl.checkpoint", "holds no record"),
        ("receipts.jsonl --since 01/02/2026", "--since takes a date"),
        ("receipts.jsonl --kind failed", "correction"),
        ("receipts.jsonl --checkpoint receipts.jsonl.checkpoint", "needs --key"),
    ],
)
def test_unusable_input_exits_2_with_its_cause(ledger, arguments, cause):
    done = run("show", *arguments.split(), cwd=ledger.parent)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_showing_plain_text_imports_neither_jinja2_nor_rich(ledger):
    program = "from counterfoil_core._cli import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", program, "show", ledger]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert modules & {"typer", "jinja2", "rich"} == {"typer"}
