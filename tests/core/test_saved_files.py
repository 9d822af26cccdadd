"""Ledger files as editors, crashes and `corrlog-core` leave them."""

import json

import corrlog_core
import pytest

from core_samples import KEY, KEY_SEED, PUBLIC, counterfoil, entry, faults, fill, lines_of, unsealed
from counterfoil_core import Entry, InputError, Ledger, LedgerError, verify_ledger


def notes(path):
    result = verify_ledger(path, PUBLIC)
    assert result.ok, result.faults
    return [(note.line, note.cause) for note in result.notes]


def reordered(data):
    records = (dict(reversed(json.loads(line).items())) for line in data.splitlines())
    return "".join(json.dumps(record) + "\n" for record in records).encode()


SAVED_AGAIN = {
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b" \n\t\n"),
    "no last newline": lambda data: data.rstrip(),
    "other key order, spaces and escapes": reordered,
    "other spelling of a number": lambda data: data.replace(b":0.5", b":5.0e-1"),
}


@pytest.mark.parametrize("name", SAVED_AGAIN)
def test_a_file_saved_again_verifies_the_same_and_goes_on(path, name):
    fill(path, 4)
    ledger = Ledger(path, KEY)
    ledger.checkpoint()
    clean = verify_ledger(path, PUBLIC)
    saved = SAVED_AGAIN[name](path.read_bytes())
    path.write_bytes(saved)
    assert verify_ledger(path, PUBLIC) == clean
    assert ledger.append(entry()).seq == 4
    assert ledger.checkpoint().size == 5
    assert path.read_bytes().startswith(saved) and notes(path) == []


def test_a_utf16_file_is_named_as_such(path):
    fill(path, 1)
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        verify_ledger(path, PUBLIC)


@pytest.mark.parametrize("earlier", [0, 2])
@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_a_record_torn_at_any_byte_is_named_by_the_next(path, earlier, ending):
    fill(path, earlier)
    metadata = {"all": [True, None, -1.5e-9, 1e30, 'é\x01😀"']}
    line = unsealed(path).append(Entry.action(agent="a", type="t", metadata=metadata)).line
    kept = b"".join(lines_of(path)[:-1])
    for cut in range(1, len(line)):
        path.write_bytes(kept + line[:cut] + ending)
        assert unsealed(path).append(entry()).seq == earlier
        assert path.read_bytes().startswith(kept + line[:cut] + b"\n")
        assert notes(path) == [(earlier + 1, "torn")]


def test_torn_writes_in_a_row_are_notes_also_after_crlf(path):
    fill(path, 1)
    with path.open("ab") as file:
        file.write(b'{"action":{"ty\n{"act\n\0\0\0')
    fill(path, 1)
    with path.open("ab") as file:
        file.write(b'{"a')
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert notes(path) == [(2, "torn"), (3, "torn"), (4, "torn"), (6, "torn")]


def test_a_named_remnant_cannot_be_changed_or_repeated(path):
    path.write_bytes(b'{"act')
    fill(path, 1)
    remnant, record = lines_of(path)
    path.write_bytes(b'{"acT\n' + record)
    assert faults(path) == [(1, "unreadable")]
    path.write_bytes(remnant + remnant + record)
    assert faults(path) == [(2, "unreadable")]
    path.write_bytes(record)
    assert notes(path) == [(1, "torn-removed")]


def test_an_append_does_not_excuse_a_damaged_last_record(path):
    fill(path, 2)
    first, second = lines_of(path)
    path.write_bytes(first + second.replace(b'"reason"', b"reason"))
    with pytest.raises(LedgerError, match="neither a record nor a torn write"):
        fill(path, 1)
    assert faults(path) == [(2, "unreadable")]


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b"0123abcd", b'{\n "a": 1\n}', b'{"a":1}\n'])
def test_some_other_file_is_never_appended_to(path, content):
    path.write_bytes(content)
    with pytest.raises(LedgerError, match="cannot append"):
        fill(path, 1)
    assert path.read_bytes() == content


def write_plain(path):
    key = {
        "agent_id": "agént",
        "private_key": corrlog_core.load_private_key(KEY_SEED.hex()),
    }
    action = corrlog_core.record(action_type="t", metadata={"big": 2**68, "one": 1.0}, **key)
    correction = corrlog_core.retract(prior_record=action, reason="r", trigger="supersede", **key)
    for record in (action, correction, corrlog_core.unknown(subject="s", **key)):
        corrlog_core.JsonlSink(str(path)).append(record)


def test_plain_records_verify_one_by_one_and_are_reported_as_unchained(path):
    write_plain(path)
    result = verify_ledger(path, PUBLIC)
    assert (result.ok, result.unchained, len(result.kinds)) == (True, 3, 3)
    assert "unchained" in counterfoil("verify", path, "--key", PUBLIC).stdout
    lines = lines_of(path)
    path.write_bytes(b"".join([lines[0].replace(b'"t"', b'"u"'), *lines[1:], lines[1]]))
    assert faults(path) == [(1, "bad-signature"), (4, "duplicate-id")]


@pytest.mark.parametrize("sealed_first", [False, True])
def test_a_chain_started_on_plain_records_commits_to_all_of_them(path, sealed_first):
    write_plain(path)
    checkpoints = [Ledger(path, KEY).checkpoint()] if sealed_first else []
    fill(path, 2)
    result = verify_ledger(path, PUBLIC, checkpoints=checkpoints)
    assert (result.ok, result.records, result.unchained) == (True, 5, 0)
    assert len(corrlog_core.JsonlSink(str(path)).all()) == 5
    a, b, c, *chain = lines_of(path)
    for kept in ([b, c], [a, c], [b, a, c], []):
        path.write_bytes(b"".join(kept + chain))
        assert faults(path)[0] == (len(kept) + 1, "prefix-changed")


def test_a_plain_record_inside_a_chain_fails_and_is_not_built_on(path):
    fill(path, 1)
    write_plain(path)
    assert faults(path) == [(2, "unchained"), (3, "unchained"), (4, "unchained")]
    with pytest.raises(LedgerError, match="some other program"):
        fill(path, 1)


def test_lines_that_end_in_cr_alone_are_named_as_such(path):
    fill(path, 2)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    with pytest.raises(InputError, match="LF or CRLF"):
        verify_ledger(path, PUBLIC)
