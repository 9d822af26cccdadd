"""Arguments that are plain objects, whose `repr` says nothing of what they hold."""

import logging
from types import SimpleNamespace

import httpx
import pytest

from correctover_ibex import (
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    VerificationRequest,
    export_proof,
    recompute_proof,
)
from correctover_ibex.integrations import verified
from planted import TOKEN


class Payment:
    def __init__(self, usd):
        self.usd, self.itself, self.log = usd, self, logging.getLogger("pay")


class Slotted:
    __slots__ = ("unset", "usd")

    def __init__(self, usd):
        self.usd = usd


class Guarded:
    def __init__(self, usd):
        self._usd = usd

    usd = property(lambda self: self._usd, lambda self, usd: setattr(self, "_usd", usd))


KINDS = [Payment, Slotted, Guarded, lambda usd: SimpleNamespace(usd=usd)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("usd", [5, 5000])
@pytest.mark.parametrize("method", ["authorize", "freeze"])
def test_a_change_inside_an_object_is_not_the_call_that_was_authorized(kind, usd, method):
    verifier, payment = CorrectoverIbexVerifier(), kind(5)
    permit = getattr(verifier, method)("pay", {"all": [payment]})
    payment.usd = usd
    request = VerificationRequest("pay", {"all": [payment]}, "Paid.")
    assert verifier.verify(request, action=permit).passed == (usd == 5)


@pytest.mark.parametrize("kind", KINDS)
def test_the_rules_see_inside_an_object(kind):
    config = CorrectoverIbexConfig(call_rules={"conditions": ["args.p.usd <= 100"]})
    verifier = CorrectoverIbexVerifier(config)
    assert verifier.authorize("pay", {"p": kind(5)}).passed
    assert not verifier.authorize("pay", {"p": kind(500)}).passed
    assert not CorrectoverIbexVerifier().authorize("send", {"p": kind(TOKEN)}).passed


def test_an_approval_is_for_what_the_object_held():
    config = CorrectoverIbexConfig(call_rules={"needs_approval": True})
    run, payment = CorrectoverIbexVerifier(config).run(), Payment(5)
    held = run.authorize("pay", {"p": payment})
    assert '"usd": 5' in held.question and run.answer(held.call, approved=True, by="ana")
    payment.usd = 5000
    assert not run.authorize("pay", {"p": payment}).passed


def test_what_an_object_holds_is_not_stored(books):
    verifier = CorrectoverIbexVerifier(ledger=books.ledger)
    request = VerificationRequest("pay", {"p": Payment("a private sum")}, "Paid.")
    permit = verifier.authorize("pay", request.tool_input)
    result = verifier.verify(request, action=permit)
    proof = export_proof(request, result)
    assert result.passed and recompute_proof(proof).ok
    assert "private" not in f"{proof} {permit.arguments} {permit.to_dict()}"


def test_a_client_keeps_its_login_and_may_change():
    class Client:
        def __init__(self):
            self.api_key, self._calls, self.http = TOKEN, 0, httpx.Client()

    client, verifier = Client(), CorrectoverIbexVerifier()
    permit = verifier.authorize("send", {"client": client})
    client._calls, client.http.max_redirects = 1, 3
    request = VerificationRequest("send", {"client": client}, "Sent.")
    assert permit.passed and verifier.verify(request, action=permit).passed


def test_a_decorated_function_may_change_its_own_argument():
    @verified
    def pay(payment):
        payment.usd = 0
        return "Paid."

    assert pay(Payment(5)) == "Paid."


def test_what_an_object_prints_is_judged_too():
    class Link:
        def __init__(self, host):
            self.parts = ["https", host]

        def __repr__(self):
            return f"Link('{'://'.join(self.parts)}')"

    config = CorrectoverIbexConfig(call_rules={"allowed_hosts": ["a.example"]})
    verifier = CorrectoverIbexVerifier(config)
    assert verifier.authorize("fetch", {"url": Link("a.example")}).passed
    assert not verifier.authorize("fetch", {"url": Link("b.example")}).passed
    assert not verifier.authorize("send", {"it": SimpleNamespace(n=1, key=TOKEN)}).passed
