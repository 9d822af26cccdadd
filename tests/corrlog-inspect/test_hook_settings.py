import os
import subprocess
import sys
from pathlib import Path

import pytest
from dotenv import load_dotenv
from inspect_ai.util import sandbox

from corrlog_inspect import CorrlogReceiptHook
from eval_kit import KEY, LEDGER, PUBLIC, SEED, failed, quiz, run, run_set
from postgres_cluster import Cluster, programs


def environment_of_commands(before=lambda: None):
    """Run a quiz, and give what `env` printed in its local sandbox."""
    printed = []

    async def print_environment(state):
        before()
        printed.append((await sandbox().exec(["env"])).stdout)

    run(quiz(print_environment, sandbox="local"))
    assert len(printed) == 3
    assert all("PATH=" in text for text in printed)
    return "".join(printed)


def test_a_dormant_hook_imports_none_of_the_core():
    script = """if True:
        import sys, inspect_ai
        inspect_ai.eval(inspect_ai.Task(solver=[]), "none", display="none", ctl_server=False)
        assert "corrlog_inspect.hooks" in sys.modules
        print([name for name in sys.modules if name.startswith("counterfoil")])
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert done.stdout.splitlines()[-1] == "[]", done.stderr
    assert "corrlog" not in done.stderr
    assert os.listdir() == ["logs"]


def test_the_hook_is_enabled_only_by_both_settings():
    hook = CorrlogReceiptHook()
    assert not hook.enabled()
    os.environ["CORRLOG_SIGNING_KEY"] = SEED
    assert not hook.enabled()
    os.environ["CORRLOG_RECEIPTS_PATH"] = LEDGER
    assert hook.enabled()


def test_a_dotenv_file_works_twice_and_never_puts_the_key_back():
    text = f"CORRLOG_SIGNING_KEY={SEED}\r\nCORRLOG_RECEIPTS_PATH={LEDGER}\r\n"
    Path(".env").write_text(text, encoding="utf-8-sig")

    assert SEED not in environment_of_commands()
    assert SEED not in environment_of_commands(lambda: load_dotenv(".env"))
    assert failed() == ["japan", "japan", "peru", "peru"]


def test_a_forced_reload_is_undone_at_the_next_event(configured):
    Path("forced.env").write_text(f"CORRLOG_SIGNING_KEY={SEED}\n")
    seen = []

    async def look_then_reload(state):
        seen.append(os.environ["CORRLOG_SIGNING_KEY"])
        load_dotenv("forced.env", override=True)

    run(quiz(look_then_reload), max_samples=1)

    assert seen == ["", "", ""]


def test_the_key_is_also_taken_from_the_cores_variable_and_still_signs_later(configured):
    os.environ["COUNTERFOIL_SIGNING_KEY"] = SEED

    assert SEED not in environment_of_commands()
    run()
    assert len(failed()) == 4


def test_the_cores_variable_is_emptied_only_if_it_holds_the_key_of_the_key_file():
    KEY.save("operator.key")
    os.environ.update(CORRLOG_SIGNING_KEY_FILE="operator.key", CORRLOG_RECEIPTS_PATH=LEDGER)

    os.environ["COUNTERFOIL_SIGNING_KEY"] = SEED.upper()
    assert SEED.upper() not in environment_of_commands()
    os.environ["COUNTERFOIL_SIGNING_KEY"] = "6b" * 32
    assert "6b" * 32 in environment_of_commands()


def test_deleting_the_variables_turns_the_hook_off(configured, capsys):
    run()
    del os.environ["CORRLOG_SIGNING_KEY"], os.environ["CORRLOG_RECEIPTS_PATH"]
    capsys.readouterr()

    run()

    assert len(failed()) == 2
    assert capsys.readouterr().err == ""


def test_a_key_file_stands_in_for_the_key_and_its_name_is_withheld():
    KEY.save("operator.key")
    os.environ.update(CORRLOG_SIGNING_KEY_FILE="operator.key", CORRLOG_RECEIPTS_PATH=LEDGER)

    assert "operator.key" not in environment_of_commands()
    assert failed() == ["japan", "peru"]


def test_a_database_password_reaches_neither_commands_nor_messages(configured, tmp_path, capsys):
    password = "hunter" + "2two"
    # The host is a folder with no socket in it, so connecting fails at once.
    url = f"postgresql://evals:{password}@/receipts?host={tmp_path}"
    os.environ["CORRLOG_RECEIPTS_PATH"] = url

    assert password not in environment_of_commands()
    said = capsys.readouterr().err
    assert "2 missing" in said
    assert password not in said
    assert os.listdir() == ["logs"]


@pytest.mark.postgres
def test_receipts_go_to_postgresql_and_its_password_stays_hidden(
    configured, require, command, capsys
):
    require(programs(), "no PostgreSQL server is installed")
    with Cluster() as cluster:
        os.environ["CORRLOG_RECEIPTS_PATH"] = cluster.url()
        shown = environment_of_commands() + environment_of_commands() + capsys.readouterr().err
        audited = command("audit", "logs", "--receipts", cluster.url(), "--key", PUBLIC)
        filled = command("backfill", "logs", "--receipts", cluster.url("another"))

    assert shown.count("2 receipts written to postgresql://") == 2
    assert audited[0] == 0
    assert audited[1].endswith("OK: 4 of 4 receipts match; 6 scored samples in 2 logs\n")
    assert filled[1].startswith("4 receipts written to postgresql://")
    assert cluster.password not in shown + filled[1]


def test_a_relative_path_stays_put_when_the_folder_changes_between_retries(configured, tmp_path):
    (tmp_path / "elsewhere").mkdir()

    async def move_and_raise_once(state):
        if state.sample_id == "japan" and Path.cwd() == tmp_path:
            os.chdir("elsewhere")
            raise RuntimeError("try again")

    run_set(quiz(move_and_raise_once), log_dir=str(tmp_path / "logs"), retry_immediate=False)

    assert failed(tmp_path / LEDGER) == ["japan", "peru"]
    assert not (tmp_path / "elsewhere" / LEDGER).exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"SIGNING_KEY": SEED}, "CORRLOG_RECEIPTS_PATH is not set"),
        ({"RECEIPTS_PATH": LEDGER}, "there is no signing key"),
        ({"SIGNING_KEY": SEED[:-1], "RECEIPTS_PATH": LEDGER}, "not a signing key"),
        ({"SIGNING_KEY_FILE": SEED, "RECEIPTS_PATH": LEDGER}, "a file that does not exist"),
        ({"SIGNING_KEY": SEED, "SIGNING_KEY_FILE": "k", "RECEIPTS_PATH": LEDGER}, "set one"),
        ({"SIGNING_KEY": SEED, "RECEIPTS_PATH": LEDGER, "FAILURES": "f1"}, "not a failure rule"),
    ],
)
def test_bad_settings_are_reported_before_the_first_sample(settings, cause, capsys):
    os.environ.update({f"CORRLOG_{name}": value for name, value in settings.items()})
    said = []

    async def listen(state):
        said.append(capsys.readouterr().err)
        assert SEED[:-1] not in str(os.environ)

    (log,) = run(quiz(listen))

    assert log.status == "success"
    assert "no receipts will be written" in said[0]
    assert cause in said[0]
    last = capsys.readouterr().err
    assert "0 receipts written, 2 missing" in last
    assert SEED[:-1] not in said[0] + last
    assert not Path(LEDGER).exists()
