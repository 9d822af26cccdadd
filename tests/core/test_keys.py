import base64
import pickle
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from core_samples import KEY, KEY_SEED, PUBLIC, counterfoil
from counterfoil_core import InputError, PublicKey, SigningKey


def url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


@pytest.mark.parametrize("prefix", ["", "ed25519:", "priv_", "sk_"])
@pytest.mark.parametrize(
    "seed", [KEY_SEED.hex(), KEY_SEED.hex().upper(), url(KEY_SEED), url(KEY_SEED) + "="]
)
def test_a_seed_is_read_in_each_published_spelling(prefix, seed):
    assert SigningKey.parse(f" {prefix}{seed}\r\n").public_key == KEY.public_key


def test_a_seed_that_happens_to_start_like_a_prefix_is_read_whole():
    text = "sk_" + "A" * 40
    whole = SigningKey(base64.urlsafe_b64decode(text + "="))
    assert SigningKey.parse(text).public_key == whole.public_key


@pytest.mark.parametrize(
    "text", [KEY_SEED.hex()[:-2], KEY_SEED.hex() + "00", url(KEY_SEED)[:-1] + "9", "é" * 43]
)
def test_a_bad_seed_is_refused_without_being_repeated(text):
    with pytest.raises(InputError, match="32-byte") as refusal:
        SigningKey.parse(text)
    assert text[:20] not in str(refusal.value)


def test_a_secret_given_in_the_wrong_place_is_not_repeated(tmp_path):
    KEY.save(tmp_path / "secret")
    for misuse in (
        lambda: SigningKey.load(KEY_SEED.hex()),
        lambda: PublicKey.load(KEY_SEED.hex()),
        lambda: PublicKey.load(tmp_path / "secret"),
    ):
        with pytest.raises(InputError) as refusal:
            misuse()
        assert KEY_SEED.hex() not in str(refusal.value)


def test_a_signing_key_is_neither_shown_nor_pickled():
    assert repr(KEY) == f"SigningKey(public={PUBLIC})"
    with pytest.raises(TypeError):
        pickle.dumps(KEY)


def test_key_files_are_read_as_windows_saves_them(tmp_path):
    path = tmp_path / "key"
    path.write_bytes(f"\ufeff\r\n{KEY_SEED.hex()}\r\n\r\n".encode())
    assert SigningKey.load(path).public_key == KEY.public_key
    path.write_bytes(f"\ufeff{PUBLIC}\r\n".encode())
    assert PublicKey.load(path) == KEY.public_key
    path.write_text(PUBLIC, encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        PublicKey.load(path)


def test_a_file_named_like_a_key_cannot_replace_that_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / PUBLIC).write_text(str(SigningKey.generate().public_key))
    assert PublicKey.load(PUBLIC) == KEY.public_key


@pytest.mark.parametrize(
    "point",
    [
        "00" * 32,
        "01" + "00" * 31,
        "ec" + "ff" * 30 + "7f",
        "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa",
        "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
    ],
)
def test_a_public_key_under_which_anyone_can_sign_is_refused(point):
    with pytest.raises(InputError, match="weak"):
        PublicKey.parse(url(bytes.fromhex(point)))


def test_keygen_writes_a_private_file_and_never_overwrites_it(tmp_path):
    path = tmp_path / "signing.key"
    made = counterfoil("keygen", path)
    assert made.stdout == f"{SigningKey.load(path).public_key}\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    secret = path.read_bytes()
    again = counterfoil("keygen", path)
    assert (again.returncode, again.stdout, path.read_bytes()) == (2, "", secret)
    assert "never overwritten" in again.stderr


def test_a_key_is_saved_in_the_home_folder_that_it_is_loaded_from(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    key = SigningKey.generate()
    key.save("~/signing.key")
    assert SigningKey.load("~/signing.key").public_key == key.public_key


def test_threads_that_race_to_make_a_key_file_get_the_same_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        keys = pool.map(SigningKey.load_or_generate, [tmp_path / "signing.key"] * 8)
    [file] = tmp_path.iterdir()
    assert {key.public_key for key in keys} == {SigningKey.load(file).public_key}
    assert file.stat().st_mode & 0o777 == 0o600
