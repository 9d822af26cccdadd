import httpx
import pytest

from core_samples import KEY, PUBLIC, STRANGER, counterfoil, entry, faults, seal
from counterfoil_core import (
    Entry,
    InputError,
    Ledger,
    LedgerError,
    PublicKey,
    SigningKey,
    SshAgentSigner,
    VaultSigner,
    load_signer,
    verify_ledger,
)
from loopback import free_port
from peers import MISSING, program, run, running, ssh_agent, ssh_key
from processes import wait_until

TOKEN = "a-token-for-tests"


class Remote:
    """A signer that is no SigningKey, and misbehaves once `left` signatures are made."""

    public_key = KEY.public_key

    def __init__(self, misbehaviour, left):
        self.misbehaviour, self.left = misbehaviour, left

    def sign(self, message):
        self.left -= 1
        return self.misbehaviour(message) if self.left == -1 else KEY.sign(message)


def away(_):
    raise TimeoutError("no answer")


@pytest.fixture
def openssh(require):
    require(program("ssh-agent"), MISSING.format("OpenSSH"))


@pytest.fixture(scope="module")
def vault(require, tmp_path_factory):
    """A client of a real Vault that has the Transit engine."""
    require(program("vault"), MISSING.format("Vault"))
    port = free_port()
    command = [program("vault"), "server", "-dev", "-dev-no-store-token"]
    command += [f"-dev-root-token-id={TOKEN}", f"-dev-listen-address=127.0.0.1:{port}"]
    options = {"headers": {"X-Vault-Token": TOKEN}, "trust_env": False, "timeout": 60}
    with (
        running(command, port, tmp_path_factory.mktemp("vault")),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", **options) as client,
    ):
        wait_until(
            lambda: client.post("/v1/sys/mounts/team/transit", json={"type": "transit"}).is_success
        )
        yield client


def in_vault(vault, name, kind="ed25519"):
    vault.post(f"/v1/team/transit/keys/{name}", json={"type": kind}).raise_for_status()
    return {"VAULT_ADDR": str(vault.base_url), "VAULT_TOKEN": TOKEN}


@pytest.mark.parametrize("misbehaviour", [away, STRANGER.sign, lambda _: None])
def test_a_signer_that_fails_or_signs_wrongly_stores_nothing(location, misbehaviour):
    seal(location, 1)
    with Ledger(location, Remote(misbehaviour, left=550)) as ledger:
        with pytest.raises(LedgerError, match="the signer"):
            ledger.append_many([entry()] * 600)
        assert ledger.append(entry(1)).seq == 1
    assert verify_ledger(location, PUBLIC).covered == 2


def test_an_ssh_agent_signs_a_ledger(openssh, path, tmp_path):
    key = ssh_key(tmp_path)
    with ssh_agent(ssh_key(tmp_path, "other"), key) as socket:
        signer = SshAgentSigner(f"{key}.pub", socket)
        assert signer.sign(b"text") == SigningKey.load(key).sign(b"text")
        seal(path, 3, signer)
        with pytest.raises(LedgerError, match="at most 256 KiB"):
            Ledger(path, signer).append(Entry.unknown(agent="a", subject="s" * 300_000))
        with pytest.raises(LedgerError, match="would not sign"):
            SshAgentSigner(PUBLIC, socket).sign(b"text")
        env = {"COUNTERFOIL_SIGNING_KEY": f"ssh-agent:{key}.pub", "SSH_AUTH_SOCK": socket}
        assert counterfoil("checkpoint", path, env=env).returncode == 0
    with pytest.raises(LedgerError, match="did not answer"):
        seal(path, 1, signer)
    assert verify_ledger(path, f"{key}.pub").covered == 3


def test_vault_signs_a_ledger_with_one_version_of_its_key(vault, path, tmp_path):
    environ = in_vault(vault, "receipts")
    signer = load_signer(
        environ={**environ, "COUNTERFOIL_SIGNING_KEY": "vault:team/transit/receipts"}
    )
    seal(path, 3, signer)
    vault.post("/v1/team/transit/keys/receipts/rotate").raise_for_status()
    seal(path, 1, signer)
    assert verify_ledger(path, signer.public_key).covered == 4
    assert TOKEN not in repr(signer)
    for name, code in ("receipts", 1), ("receipts@1", 0):
        (tmp_path / "signer").write_text(f"vault:team/transit/{name}\n")
        done = counterfoil("checkpoint", path, "--key-file", tmp_path / "signer", env=environ)
        assert done.returncode == code


def test_what_vault_refuses_is_told_without_the_token(vault):
    environ = in_vault(vault, "aes", "aes256-gcm96")
    with pytest.raises(InputError, match="not an ed25519 key"):
        VaultSigner("team/transit/aes", environ=environ)
    with pytest.raises(LedgerError, match="status 404"):
        VaultSigner("team/transit/absent", environ=environ)
    with pytest.raises(LedgerError, match="permission denied") as refused:
        VaultSigner("team/transit/aes", environ={**environ, "VAULT_TOKEN": "hunter2"})
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("name", ["transit", "../sys/key", "transit/key?x", "transit/key@0"])
def test_a_bad_name_never_reaches_vault(name):
    with pytest.raises(InputError, match="MOUNT/NAME"):
        VaultSigner(name, environ={})


@pytest.mark.parametrize("maker", ["openssl", "ssh-keygen"])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_key_files_of_openssl_and_openssh_sign_and_verify(openssh, path, tmp_path, maker, ending):
    secret, public = tmp_path / "id", tmp_path / "id.pub"
    if maker == "openssl":
        run("openssl", "genpkey", "-algorithm", "ed25519", "-out", secret, cwd=tmp_path)
        run("openssl", "pkey", "-in", secret, "-pubout", "-out", public, cwd=tmp_path)
    else:
        ssh_key(tmp_path)
    for file in secret, public:
        file.write_bytes(file.read_bytes().replace(b"\n", ending))
    seal(path, 1, SigningKey.load(secret))
    assert faults(path, public) == faults(path, public.read_text()) == []
    for misplaced in secret, secret.read_text():
        with pytest.raises(InputError, match="secret key"):
            PublicKey.load(misplaced)
    with pytest.raises(InputError, match="looks like a key"):
        load_signer(secret.read_text())


def test_a_key_that_is_locked_or_of_another_kind_is_refused(openssh, tmp_path):
    with pytest.raises(InputError, match="passphrase"):
        SigningKey.load(ssh_key(tmp_path, "locked", passphrase="a passphrase"))
    other = ssh_key(tmp_path, kind="ecdsa")
    for load, file in (SigningKey.load, other), (PublicKey.load, f"{other}.pub"):
        with pytest.raises(InputError, match="not an Ed25519 key"):
            load(file)
