"""Evals under a real witness, and under a key that ssh-agent holds."""

import json
import os
from pathlib import Path

import pytest
from inspect_ai.util import sandbox

from corrlog_inspect import audit, prove_sample, verify_sample
from counterfoil_core import EvidenceError, load_signer
from eval_kit import (
    AUDIT,
    LEDGER,
    PUBLIC,
    causes,
    edit,
    faults,
    quiz,
    records,
    regrade_peru,
    run,
    sign_again,
)
from peers import MISSING, Authority, Witness, program, serving, ssh_agent, ssh_key


@pytest.fixture(scope="module")
def witness(tmp_path_factory):
    with Witness(tmp_path_factory.mktemp("witness"), "auditor", PUBLIC) as running:
        yield running


@pytest.fixture
def witnessed(witness, configured, no_wait_for_live_ledgers):
    os.environ["COUNTERFOIL_WITNESSES"] = witness.url
    run()
    return ("--witness-policy", str(witness.policy))


def test_an_audit_says_how_far_the_ledger_is_witnessed_by_whom_and_when(witnessed, command):
    edit(regrade_peru)
    assert command("amend", "logs", "--reason", "regraded", "--by", "ana")[0] == 0
    size = len(records())

    code, said = command(*AUDIT, *witnessed)

    assert code == 0
    assert f"Witnesses vouch for {size} of {size} records." in said
    assert f"auditor cosigned the first {size} records at 20" in said
    assert said.endswith("; witnessed\n")
    result = json.loads(command(*AUDIT, *witnessed, "--json")[1])
    assert (result["witnessed"], result["cosignatures"][0]["by"]) == (size, "auditor")
    proof = prove_sample("logs", LEDGER, PUBLIC, "peru")
    (sentence,) = verify_sample(proof, PUBLIC, witness_policy=witnessed[1]).attestations
    assert sentence.startswith("auditor cosigned")


def test_an_eval_that_no_witness_saw_is_not_called_witnessed(witnessed, witness, command):
    del os.environ["COUNTERFOIL_WITNESSES"]
    run(limit=1)
    lines = witness.policy.read_text().splitlines()
    lax = [line for line in lines if not line.startswith("quorum")]
    Path("lax.policy").write_text("\n".join([*lax, "quorum none"]))

    assert command(*AUDIT, *witnessed)[0] == 1
    assert command(*AUDIT, "--witness-policy", "lax.policy")[1].endswith("witnessed only in part\n")


def test_a_time_stamp_from_before_an_eval_does_not_speak_for_it(
    require, configured, command, tmp_path_factory
):
    require(program("openssl"), MISSING.format("openssl"))
    authority = Authority(tmp_path_factory.mktemp("authority"))
    pinned = ("--timestamp-root", str(authority.root))
    with serving(authority.answer) as url:
        os.environ["COUNTERFOIL_TIMESTAMP_AUTHORITY"] = url
        run()
    del os.environ["COUNTERFOIL_TIMESTAMP_AUTHORITY"]
    code, said = command(*AUDIT, *pinned)
    assert (code, said.endswith("; time-stamped\n")) == (0, True)
    assert f"CN=Stamps time-stamped the first {len(records())} records at 20" in said
    proof = prove_sample("logs", LEDGER, PUBLIC, "peru")
    (sentence,) = verify_sample(proof, PUBLIC, timestamp_roots=[authority.root]).attestations
    assert sentence.startswith("CN=Stamps time-stamped")

    run(limit=1)

    code, said = command(*AUDIT, *pinned)
    assert (code, "time-stamped only in part" in said.splitlines()[-1]) == (1, True)
    result = audit("logs", LEDGER, PUBLIC, timestamp_roots=[authority.root])
    assert causes(result.uncompared) == ["no_timestamp"]


def test_a_key_holder_who_signs_a_ledger_without_the_worse_attempt_is_caught(witnessed):
    first = len(records())
    run(limit=1, log_dir="better")
    sign_again(records()[first:])

    assert faults("better") == []
    assert set(causes(faults("better", witness_policy=witnessed[1]))) == {"ledger"}
    with pytest.raises(EvidenceError):
        proof = prove_sample("better", LEDGER, PUBLIC, "france")
        verify_sample(proof, PUBLIC, witness_policy=witnessed[1])


def test_ssh_agent_signs_two_runs_and_the_evals_commands_cannot_reach_it(require, tmp_path):
    require(program("ssh-agent"), MISSING.format("ssh-agent"))
    key, printed = ssh_key(tmp_path), []

    async def print_environment(state):
        printed.append((await sandbox().exec(["env"])).stdout)

    with ssh_agent(key) as agent:
        os.environ.update(
            CORRLOG_SIGNING_KEY=f"ssh-agent:{Path(f'{key}.pub').read_text()}",
            CORRLOG_RECEIPTS_PATH=LEDGER,
            SSH_AUTH_SOCK=agent,
        )
        for _ in range(2):
            run(quiz(print_environment, sandbox="local"), limit=1)

    assert [agent in text for text in printed] == [False, False]
    result = audit("logs", LEDGER, load_signer(key).public_key)
    assert (result.ok, len(result.evals)) == (True, 2)
