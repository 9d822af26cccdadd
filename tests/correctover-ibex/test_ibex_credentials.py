"""Credentials: finding them, letting look-alikes pass, and redacting them."""

import base64
import json
from dataclasses import dataclass
from hashlib import sha256
from random import Random

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from correctover_ibex import (
    RULES,
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    VerificationRequest,
)
from correctover_ibex._engine.redaction import NotRedactable, redacted
from counterfoil_core import InputError
from ibex_examples import Call
from ibex_wrappers import WRAPPERS, block, result
from planted import AWS_KEY, TOKEN

PLACEHOLDER = "[REDACTED:code_host]"
REDACT = {"severities": {"kind:secret": "redact"}}


def b64(text, encoding="utf-8"):
    return base64.encodebytes(text.encode(encoding)).decode()


def redact(value, config=REDACT):
    return redacted(value, CorrectoverIbexConfig(**config)._policy.for_tool("a"))


@pytest.mark.parametrize(
    "output",
    [
        "DB_PASSWORD=SuperSecretKettle",
        "export PGPASSWORD='correct horse battery'",
        "db:\n  password: sunflower\n",
        "[db]\npassword = TravelKettle\n",
        "JWT_SECRET=travelkettle",
        "DB_PASS=hunter2",
        {"password": "travelkettle"},
        {"password": "83920174"},
        {"password": "%Tr4vel9"},
        "password: $ecur3Kettle",
        'password: str = "Tr4vel9Kettle"',
        "Server=db;User Id=app;Password=travelkettle;",
        "UID=app;PWD={Tr4v;el9};Encrypt=yes",
        "mysql://admin:admin@db.shop.net/a",
        "https://a.example/reset?user=1&token=" + "h7x2kq9w" * 3,
        "<password>travelkettle</password>",
        WRAPPERS["blob"](f"GH={TOKEN}"),
        b64("# settings\n" * 20 + f"GH={TOKEN}\n"),
        {"content": b64("é" * 41 + f" {TOKEN}")},
        {"data": b64(b64(TOKEN))},
        *(f"key {b64('AKIA' + 'Q7' * 8 + ' ').strip()} is {'x' * n}" for n in range(4)),
        f"commit {'3f9a' * 10} {b64(TOKEN)}",
        {"blob": b64(TOKEN, "utf-16-le")},
        f"key {TOKEN}".encode("utf-16"),
        f"key {TOKEN}".encode("utf-16-be"),
        f"done\x1b[2K{TOKEN}",
        f"\x1b(B{TOKEN}",
        f"\x1b7{TOKEN}",
        f"{TOKEN[:9]}\x1b[?25l{TOKEN[9:]}",
        f"{TOKEN[:9]}\x1b]0;title\x07{TOKEN[9:]}",
        f"\x1b]8;;https://a.example/{TOKEN}\x1b\\link\x1b]8;;\x1b\\",
        repr(f"{TOKEN[:9]}\x1b[0m{TOKEN[9:]}"),
    ],
    ids=lambda output: ascii(output)[:30],
)
def test_a_credential_is_found_and_can_be_redacted(output):
    assert not Call(output).result().safe_to_show
    assert Call(redact(output)).result().safe_to_show


@pytest.mark.parametrize(
    "output",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
        "sk_test_" + "4eC39HqLyjWDarjtT1zdp7dc",
        "ghp_" + "x" * 36,
        "Authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==",
        "-----BEGIN PRIVATE" + " KEY-----\n...\n-----END PRIVATE KEY-----",
        "password: SecretStr",
        "api_key: Optional[ApiKeyV2]",
        "password = getpass.getpass()",
        "connect(user=user, password=whatever, port=1)",
        "PASSWORD=$DB_PASSWORD",
        "password: ${{ secrets.DB_2 }}",
        "set PASSWORD=%DB_PASS%",
        "POSTGRES_PASSWORD=postgres",
        "amqp://guest:guest@rabbit:5672/",
        "PWD=/home/kim/app2",
        {"password": "Password", "showPassword": "Anzeigen", "newPassword": "Enter a password"},
        {"password": "string", "secret": False},
        "https://a.example/?token=YOUR_TOKEN_GOES_HERE",
        "password: required\n",
        "Zm9+" * 20 + "/ABSK" + "7Qz/" * 30,
    ],
    ids=lambda output: ascii(output)[:30],
)
def test_what_is_plainly_no_secret_passes(output):
    assert Call(output).result().findings == ()


def test_one_value_may_be_allowed_by_its_digest():
    digests = [f"sha256:{sha256(value.encode()).hexdigest()}" for value in (TOKEN, "Tr4vel9")]
    config = {"integrity_rules": {"allowed_secrets": digests}}
    assert Call({"a": TOKEN, "password": "Tr4vel9"}, config=config).result().safe_to_show
    assert not Call(f"{TOKEN} {TOKEN}7", config=config).result().safe_to_show
    with pytest.raises(InputError, match="allowed_secrets"):
        Call("", config={"integrity_rules": {"allowed_secrets": [TOKEN]}}).result()


@pytest.mark.parametrize("name", ["ann@shop.example", "Ann_Lee", "annlee", "u4155550100", "山田"])
def test_a_path_repeats_no_name_that_could_be_a_persons(name):
    [finding] = Call({"users": {name: {"token": TOKEN[:9], "notes": TOKEN}}}).result().findings
    assert finding.where == "$.users.*.notes"


def test_a_result_to_redact_is_allowed_and_says_that_it_needs_it():
    got = Call(TOKEN, config=REDACT).result()
    assert (got.passed, got.needs_redaction, got.safe_to_show) == (True, True, False)
    assert not Call(TOKEN).result().needs_redaction
    with pytest.raises(InputError, match="nothing that could be redacted"):
        Call("", config={"severities": {"structure.empty": "redact"}}).result()


@pytest.mark.parametrize("wrapper", [name for name in WRAPPERS if name != "blob"])
def test_redaction_keeps_the_shape_and_all_else(wrapper):
    wrap = WRAPPERS[wrapper]
    changed, expected = redact(wrap(f"a {TOKEN} b")), wrap(f"a {PLACEHOLDER} b")
    assert type(changed) is type(expected)
    assert TOKEN not in repr(changed) and f"a {PLACEHOLDER} b" in repr(changed)


def test_both_copies_are_redacted_even_where_one_lacks_the_name():
    secret = 'Tr4v"el9'
    output = result(f"It is {secret}.", structuredContent={"password": secret, "n": 1})
    assert redact(output) == result(
        "It is [REDACTED:assignment].",
        structuredContent={"password": "[REDACTED:assignment]", "n": 1},
    )


def test_a_private_key_is_redacted_whole():
    key = "-----BEGIN PRIVATE" + " KEY-----\n" + "Q7Z3" * 16 + "\n-----END PRIVATE KEY-----"
    assert redact(f"a\n{key}\nb") == "a\n[REDACTED:private_key]\nb"
    assert json.loads(redact(json.dumps({"a": key, "b": 1}))) == {
        "a": "[REDACTED:private_key]",
        "b": 1,
    }


def test_a_users_pattern_can_be_redacted():
    rule = {"id": "integrity.ssn", "summary": "A.", "pattern": r"\d{3}-\d\d", "severity": "redact"}
    assert redact(["no 123-45", TOKEN], {"rules": [rule]}) == ["no [REDACTED:ssn]", TOKEN]


@pytest.mark.parametrize("cut", [9, 36])
def test_a_credential_that_lies_across_blocks_cannot_be_redacted(cut):
    with pytest.raises(NotRedactable):
        redact([block(TOKEN[:cut]), block(TOKEN[cut:])])


SHOWN = [p.example for rule in RULES if rule.kind == "secret" for p in rule.patterns]


@given(st.lists(st.sampled_from(SHOWN), min_size=1, max_size=3), st.booleans())
def test_nothing_of_a_credential_is_left(examples, as_json):
    text = "\n\n".join(f"{example}\n" for example in examples)
    changed = redact(json.dumps({"log": text}) if as_json else text)
    assert "Q7Z3" not in changed and "7a3f" not in changed
    assert not as_json or json.loads(changed)


@pytest.mark.parametrize("words", ["Why??? ", "Plain words. ", "设置如下。", "Ключ ниже. "])
@pytest.mark.parametrize("times", [1, 70, 151, 152, 9000])
def test_a_credential_is_found_beside_a_picture_and_deep_in_encoded_text(words, times):
    def is_safe(output):
        return CorrectoverIbexVerifier().verify(VerificationRequest("a", {}, output)).safe_to_show

    picture = base64.b64encode(Random(times).randbytes(3000 + 3 * times)).decode()
    hidden = base64.b64encode(f"{words * times}GH={TOKEN}".encode()).decode()
    assert is_safe(picture)
    for output in (f"{hidden} {picture}", f"{picture} {hidden}", f"https://a.example/b/{hidden}"):
        assert not is_safe(output)


def test_a_secret_is_found_inside_any_kind_of_object():
    @dataclass
    class Box:
        _item: object

    class Model(pydantic.BaseModel):
        item: str

    for output in (
        Box({AWS_KEY}),
        Model(item=AWS_KEY),
        [AWS_KEY.encode()],
        {AWS_KEY: 1},
        {1: (2**70, AWS_KEY)},
        {(1, 2): AWS_KEY},
    ):
        assert "integrity.secret_aws" in Call(output).broken()


@pytest.mark.parametrize(
    "text",
    [
        "     1\t-----BEGIN PRIVATE" + " KEY-----\n     2\tMIIEow",
        "password: " + "P@ss$w0rd1",
        "password: " + "h7x2kq9w==",
        {"password": "h7&" + "x2kq9w"},
        [{"name": "DB_PASSWORD", "value": "h7x2" + "kq9w"}],
        "- name: DB_PASS\n  value: " + "h7x2kq9w",
        "<password>" + "h7x2kq9w</password>",
        "**API key:** " + "h7x2kq9w",
        "DEPLOY_TOKEN=" + "h7x2kq9w" * 2,
        {"page": "\f" + AWS_KEY},
        repr({"log": "\x1b[1m" + AWS_KEY}),
        '{"a": "\\u0041' + AWS_KEY[1:] + '", "a": 1}',
    ],
)
def test_an_awkwardly_placed_secret_is_found(text):
    assert not Call(text).result().safe_to_show


def test_a_huge_unclosed_tag_is_scanned_to_its_end():
    assert Call("<" + "a" * 3_000_000 + " " + AWS_KEY).broken() >= {"integrity.secret_aws"}


def test_a_secret_after_many_harmless_lookalikes_is_found():
    text = "password = settings.password_v2\n" * 500 + "password = " + "h7x2kq9w"
    assert "integrity.secret_assignment" in Call(text).broken()


@pytest.mark.parametrize(
    "filler", ["A", "a", "\\", "`", "\n", "Error", "<a>", '{"a":', "password= ", "天"]
)
def test_a_secret_at_the_very_end_of_a_large_output_is_found(filler):
    call = Call(
        filler * (3_000_000 // len(filler)) + "! " + AWS_KEY,
        request={"forbidden_patterns": ["(a+)+$x"]},
    )
    assert "integrity.secret_aws" in call.broken()
