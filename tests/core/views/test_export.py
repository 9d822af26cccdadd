import csv
import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core_samples import PUBLIC, faults, lines_of
from counterfoil_core import verify_ledger
from places import installed
from view_samples import DAMAGE, ODD_METADATA, damage, failure, mixed, run, write

COMMAND = installed("counterfoil")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal or pipe")


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def cells_for(folder, texts):
    write(folder / "l", [failure(reason=text) for text in texts])
    assert run("export", folder / "l", "-o", folder / "out.csv").returncode == 0
    return [row["reason"] for row in rows_of(folder / "out.csv")]


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_a_copy_has_the_ledgers_bytes_and_its_checkpoint(location, tmp_path):
    receipts = write(location, mixed())
    done = run("export", location, "-o", tmp_path / "copy.jsonl")
    assert (done.returncode, done.stdout) == (0, "")
    assert "Nothing was verified" in done.stderr
    assert lines_of(tmp_path / "copy.jsonl") == [receipt.line + b"\n" for receipt in receipts]
    assert verify_ledger(tmp_path / "copy.jsonl", PUBLIC).covered == 6


def test_jsonl_goes_to_stdout_by_default_and_the_missing_checkpoint_is_mentioned(ledger):
    done = run("export", ledger, "--key", PUBLIC)
    assert (done.returncode, done.stdout) == (0, ledger.read_text(encoding="utf-8"))
    assert "The checkpoint was not copied" in done.stderr


@pytest.mark.parametrize("name", DAMAGE)
def test_a_copy_of_a_damaged_ledger_fails_exactly_as_its_source_does(ledger, name):
    damage(ledger, name)
    copy = ledger.with_name("copy.jsonl")
    assert run("export", ledger, "--key", PUBLIC, "-o", copy).returncode == 1
    assert verify_ledger(copy, PUBLIC) == verify_ledger(ledger, PUBLIC)


def test_a_torn_end_is_named_and_stays_a_note_in_the_copy(ledger):
    ledger.write_bytes(ledger.read_bytes() + b'{"action":')
    copy = ledger.with_name("copy.jsonl")
    assert "line 7" in run("export", ledger, "-o", copy).stderr
    assert [note.cause for note in verify_ledger(copy, PUBLIC).notes] == ["torn"]


@pytest.mark.postgres
def test_two_records_in_one_database_row_do_not_become_two_good_lines(cluster, url, tmp_path):
    first, second = (receipt.line for receipt in write(url, mixed()[:2], sealed=False))
    cluster.sql("delete from counterfoil_records where line = %s", [second])
    both = first + b"\n" + second
    cluster.sql("update counterfoil_records set line = %s where line = %s", [both, first])
    assert run("export", url, "--key", PUBLIC, "-o", tmp_path / "copy").returncode == 1
    assert faults(tmp_path / "copy") == faults(url) == [(1, "unreadable")]


def test_an_earlier_copys_checkpoint_does_not_outlive_it(ledger, tmp_path):
    run("export", ledger, "-o", tmp_path / "copy")
    write(tmp_path / "unsealed", mixed(), sealed=False)
    run("export", tmp_path / "unsealed", "-o", tmp_path / "copy")
    assert verify_ledger(tmp_path / "copy", PUBLIC) == verify_ledger(tmp_path / "unsealed", PUBLIC)


def test_a_sealed_empty_ledger_is_copied(location, tmp_path):
    write(location, [])
    assert run("export", location, "--key", PUBLIC, "-o", tmp_path / "copy").returncode == 0
    assert verify_ledger(tmp_path / "copy", PUBLIC).covered == 0


@pytest.mark.parametrize(
    "arguments",
    [
        "export receipts.jsonl -o ./receipts.jsonl",
        "export receipts.jsonl --format csv -o receipts.jsonl.checkpoint",
        "export receipts.jsonl -o hard-link",
        "export bare.checkpoint -o bare",
        "export bare.checkpoint -o bare.checkpoint.checkpoint",
        "export receipts.jsonl --key key --checkpoint old.checkpoint -o old",
        "report ~/receipts.jsonl --key key -o receipts.jsonl",
        "report receipts.jsonl --key key -o key",
    ],
)
def test_no_output_overwrites_the_evidence(ledger, arguments):
    folder = ledger.parent
    (folder / "key").write_text(PUBLIC)
    (folder / "hard-link").hardlink_to(ledger)
    (folder / "bare.checkpoint").write_bytes(ledger.read_bytes())
    (folder / "old.checkpoint").write_bytes(Path(f"{ledger}.checkpoint").read_bytes())
    before = contents(folder)
    home = dict.fromkeys(("HOME", "USERPROFILE"), str(folder))
    done = run(*arguments.split(), cwd=folder, env=home)
    assert (done.returncode, "write somewhere else" in done.stderr) == (2, True)
    assert contents(folder) == before


def test_a_ledger_is_not_appended_to_itself_through_stdout(ledger):
    before = ledger.read_bytes()
    with ledger.open("ab") as stdout:
        done = subprocess.run([COMMAND, "export", ledger], stdout=stdout, stderr=subprocess.PIPE)
    assert (done.returncode, ledger.read_bytes()) == (2, before)


@posix_only
def test_a_special_file_is_not_replaced(ledger, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert run("export", ledger, "-o", tmp_path / "pipe").returncode == 2
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("export notes.txt -o out", "notes.txt holds no record"),
        ("export notes.txt --format csv -o out", "notes.txt holds no record"),
        (f"export blank --key {PUBLIC} -o out", "blank has no record"),
        (f"report blank --key {PUBLIC} -o out", "nothing to verify"),
        ("export receipts.jsonl --key nonsense -o out", "not a public key"),
        ("export receipts.jsonl -o no/folder", "cannot write no"),
    ],
)
def test_a_run_that_fails_leaves_the_folder_as_it_was(ledger, arguments, cause):
    folder = ledger.parent
    for name, text in {"notes.txt": "hello\n", "blank": "\n", "out": "earlier"}.items():
        (folder / name).write_text(text)
    before = contents(folder)
    done = run(*arguments.split(), cwd=folder)
    assert (done.returncode, contents(folder)) == (2, before)
    assert cause in done.stderr


@posix_only
def test_a_copy_printed_on_a_terminal_holds_no_control_code(tmp_path):
    (tmp_path / "l").write_bytes(write(tmp_path / "m", mixed())[0].line + b"\n\x1b[2J\xc2\x9b\n")
    screen, terminal = os.openpty()
    subprocess.run([COMMAND, "export", tmp_path / "l"], stdout=terminal, check=True)
    os.close(terminal)
    with open(screen, "rb") as file:
        file.readline()
        assert file.readline() == b"\\x1b[2J\\x9b\r\n"


def test_csv_has_a_row_for_each_record(location, tmp_path):
    receipts = write(location, mixed())
    done = run("export", location, "--key", PUBLIC, "-o", tmp_path / "out.CSV")
    rows = rows_of(tmp_path / "out.CSV")
    assert (done.returncode, len(rows)) == (0, 6)
    assert json.loads(rows[2].pop("metadata")) == receipts[2].record["metadata"]
    assert rows[2] == {
        "line": "3",
        "timestamp": receipts[2].record["timestamp"],
        "receipt_id": receipts[2].id,
        "kind": "correction",
        "source": "correctover-ibex",
        "agent": "billing",
        "tool": "refund",
        "rules": "secret, latency",
        "type": "tool.call",
        "target": "",
        "reason": "blocked",
        "signed_by": PUBLIC,
        "run": "",
        "outcome": "failed",
        "what": "tool.call: blocked",
    }


@pytest.mark.parametrize(
    ("name", "options", "code", "row"),
    [
        ("edited", ["--key", PUBLIC], 1, ("2", "fault", "bad-signature")),
        ("junk", [], 0, ("2", "not-a-record", "unreadable")),
    ],
)
def test_csv_carries_a_row_for_what_is_wrong(ledger, name, options, code, row):
    damage(ledger, name)
    out = ledger.with_name("out.csv")
    assert run("export", ledger, *options, "-o", out).returncode == code
    assert row in [(cells["line"], cells["kind"], cells["type"]) for cells in rows_of(out)]


def test_formulas_numbers_and_dates_are_marked_as_text(tmp_path):
    texts = [
        *("=1+1", "+1", "-A1", "@SUM(A1)", " =1", "＝1", "#N/A", "'quoted"),
        *("007", "1" * 32, "1234e567", "1,5", "50%", "(3)", "1/2", "2026-01-02", "9:30 pm"),
        *("TRUE", "MARCH1", "2-Sep", "2026-01-02T10:00:00"),
    ]
    assert cells_for(tmp_path, texts) == ["'" + text for text in texts]


def test_a_formula_after_another_locales_separator_is_marked_too(tmp_path):
    cells = cells_for(tmp_path, ["a;=1+1;", "\t=1", "a\n@b", "\r=1"])
    assert cells == ["a;'=1+1;", "'\t'=1", "a\n'@b", "\\r=1"]


def test_other_text_is_unchanged_and_excel_is_told_that_it_is_utf8(tmp_path):
    texts = ["né 支援\u3000😀", "می\u200cخواهم", 'a, "b"\nc', "3 tries failed", "may", "12ab34"]
    assert cells_for(tmp_path, texts) == texts
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfline,")


def test_a_cell_too_long_for_excel_is_cut_and_says_so(tmp_path):
    [cell] = cells_for(tmp_path, ["😀" * 40_000])
    assert len(cell.encode("utf-16-le")) // 2 <= 32_767
    assert "[cut" in cell


def test_metadata_of_any_shape_is_exported(tmp_path):
    write(tmp_path / "l", [failure(**metadata) for metadata in ODD_METADATA])
    run("export", tmp_path / "l", "-o", tmp_path / "out.csv")
    rows = rows_of(tmp_path / "out.csv")
    assert [json.loads(row["metadata"]) for row in rows] == ODD_METADATA
    assert rows[1]["rules"] == '1, {"id":"r"}, ["s"], twice'


@settings(max_examples=10)
@given(st.lists(st.text("=+-@'\",;\t\n 1eé", min_size=1, max_size=8), min_size=200, max_size=200))
def test_any_text_gains_only_apostrophes_and_starts_no_formula(tmp_path_factory, texts):
    cells = cells_for(tmp_path_factory.mktemp("csv"), texts)
    for text, cell in zip(texts, cells, strict=True):
        assert cell.replace("'", "") == text.replace("'", "")
        assert not cell.lstrip().startswith(tuple("=+-@"))


def test_the_order_of_a_files_members_does_not_change_its_csv(ledger):
    before = run("export", ledger, "--format", "csv").stdout
    records = [
        json.loads(line, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
        for line in lines_of(ledger)
    ]
    ledger.write_text("\n".join(map(json.dumps, records)))
    assert run("export", ledger, "--format", "csv").stdout == before
