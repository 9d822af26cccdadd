from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core_samples import KEY, PUBLIC, SECRET, beside, counterfoil, faults, seal
from counterfoil_core import Checkpoint, InputError, Ledger, prove, verify_ledger, verify_proof
from peers import MISSING, Authority, program, serving

pytestmark = pytest.mark.usefixtures("no_wait_for_live_ledgers")


@pytest.fixture(scope="module", params=[(), ("-chain", "root.pem")], ids=["alone", "with-chain"])
def authority(require, request, tmp_path_factory):
    require(program("openssl"), MISSING.format("OpenSSL"))
    made = Authority(tmp_path_factory.mktemp("authority"), *request.param)
    with serving(made.answer) as made.url:
        yield made


def last(path):
    return Checkpoint.parse(beside(path).read_bytes())


def test_a_seal_is_stamped_and_both_we_and_openssl_verify_it_offline(path, authority, tmp_path):
    receipt, _ = seal(path, 2, timestamp_authority=authority.url)
    result = verify_ledger(path, PUBLIC, timestamp_roots=authority.root)
    [stamp] = result.timestamps
    assert (result.ok, stamp.by, stamp.size) == (True, "CN=Stamps", 2)
    assert timedelta(0) <= datetime.now(UTC) - stamp.time < timedelta(minutes=5)
    proven = verify_proof(prove(path, receipt.id), PUBLIC, timestamp_roots=[authority.root])
    assert proven.attested.timestamps == [stamp]
    (text := tmp_path / "text").write_text(last(path).text)
    (reply := tmp_path / "reply").write_bytes(last(path).attestations[0].signature)
    said = authority.openssl(
        "ts", "-verify", "-data", text, "-in", reply, "-CAfile", authority.root
    )
    assert b"Verification: OK" in said


def test_a_stamp_is_kept_and_says_how_far_it_reaches(path, authority):
    seal(path, 2)
    done = counterfoil("checkpoint", path, "--timestamp-authority", authority.url, env=SECRET)
    assert str(Ledger(path, KEY, timestamp_authority=authority.url).checkpoint()) == done.stdout
    seal(path, 1)
    assert [
        seen.size for seen in verify_ledger(path, PUBLIC, timestamp_roots=authority.root).timestamps
    ] == [2]


def test_a_stamp_counts_only_under_a_pinned_root_and_on_its_own_checkpoint(
    path, authority, tmp_path
):
    seal(path, 1, timestamp_authority=authority.url)
    assert faults(path, timestamp_roots=Authority(tmp_path).root) == [(None, "unstamped")]
    stamp = last(path).attestations
    seal(path, 1)
    beside(path, ".witnessed").unlink()
    beside(path).write_bytes(str(last(path).with_lines(stamp)).encode())
    assert faults(path, timestamp_roots=authority.root) == [(None, "unstamped")]
    with pytest.raises(InputError, match="not a certificate"):
        verify_ledger(path, PUBLIC, timestamp_roots=path)


def test_a_damaged_stamp_gives_no_other_time_and_no_crash(path, authority):
    seal(path, 1, timestamp_authority=authority.url)
    checkpoint, good = last(path), verify_ledger(path, PUBLIC, timestamp_roots=authority.root)
    [line] = checkpoint.attestations

    @settings(max_examples=150)
    @given(
        st.integers(2, len(line.signature) - 1), st.binary(max_size=2), st.sampled_from([1, 9999])
    )
    def damage(at, put, dropped):
        damaged = line._replace(
            signature=line.signature[:at] + put + line.signature[at + dropped :]
        )
        beside(path).write_bytes(str(checkpoint.with_lines([damaged])).encode())
        result = verify_ledger(path, PUBLIC, timestamp_roots=authority.root)
        assert result.timestamps == (good.timestamps if result.ok else [])

    damage()


@pytest.mark.parametrize("answer", ["junk", "error", "refusal", "replay"])
def test_a_bad_answer_is_a_warning_and_is_not_kept(path, authority, answer, caplog):
    seal(path, 1, timestamp_authority=authority.url)
    replay = last(path).attestations[0].signature
    answers = {"junk": (200, b"<html>"), "error": (500, b""), "replay": (200, replay)}
    with serving(lambda _: answers.get(answer, (200, bytes.fromhex("30053003020102")))) as url:
        seal(path, 1, timestamp_authority=url)
    assert "gave no time stamp" in caplog.text and not last(path).attestations
