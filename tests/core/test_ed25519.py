"""A stored signature holds exactly when OpenSSL says so, whichever library checks it first."""

import hashlib
import itertools

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from hypothesis import given
from hypothesis import strategies as st

from counterfoil_core import PublicKey, SigningKey

PRIME = 2**255 - 19
ORDER = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, PRIME) % PRIME


def add(a, b):
    cross = D * a[0] * b[0] * a[1] * b[1] % PRIME
    x = (a[0] * b[1] + b[0] * a[1]) * pow(1 + cross, -1, PRIME)
    y = (a[1] * b[1] + a[0] * b[0]) * pow(1 - cross, -1, PRIME)
    return x % PRIME, y % PRIME


def point_at(y):
    square = (y * y - 1) * pow(D * y * y + 1, -1, PRIME) % PRIME
    x = pow(square, (PRIME + 3) // 8, PRIME)
    if x * x % PRIME != square:
        x = x * pow(2, (PRIME - 1) // 4, PRIME) % PRIME
    return PRIME - x if x % 2 else x, y


BASE = point_at(4 * pow(5, -1, PRIME) % PRIME)
OF_ORDER_EIGHT = point_at(0x7A03AC9277FDC74EC6CC392CFA53202A0F67100D760B3CBA4FD84D3D706A17C7)


def encoded(multiple, torsion):
    x, y = 0, 1
    for point in [BASE] * multiple + [OF_ORDER_EIGHT] * torsion:
        x, y = add((x, y), point)
    return (y | x % 2 << 255).to_bytes(32, "little")


def openssl_accepts(key, signature, message):
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def test_signatures_on_which_libraries_differ_get_the_verdict_of_openssl():
    verdicts = set()
    cases = itertools.product([0, 1, 4], [0, 5], range(8), [b"a", b"b", b"c"], [0, ORDER])
    for key_torsion, nonce, torsion, message, excess in cases:
        key, commitment = encoded(7, key_torsion), encoded(nonce, torsion)
        challenge = int.from_bytes(hashlib.sha512(commitment + key + message).digest(), "little")
        signature = commitment + ((nonce + challenge * 7) % ORDER + excess).to_bytes(32, "little")
        verdict = openssl_accepts(key, signature, message)
        assert PublicKey(key).verifies(signature, message) == verdict
        verdicts.add((nonce, verdict))
    assert len(verdicts) == 4


@given(st.binary(min_size=32, max_size=32), st.binary(min_size=1))
def test_a_key_signs_as_openssl_does_and_a_signature_cannot_borrow_from_its_message(seed, message):
    key = SigningKey(seed)
    signature = key.sign(message)
    assert signature == Ed25519PrivateKey.from_private_bytes(seed).sign(message)
    assert key.public_key.verifies(signature, message)
    assert not key.public_key.verifies(signature + message[:1], message[1:])
