"""RFC 3161 time stamps on a checkpoint's text, carried as one of its signature lines."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from hashlib import sha512

from cryptography import x509
from rfc3161_client import (
    TimeStampRequest,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from .checkpoint import STAMP_NAME, Checkpoint

# From a reply to its token, the token's content, the signed data, and its certificates.
_PATH_TO_CERTIFICATES = (0x30, 0x30, 0xA0, 0x30, 0xA0)


def stamp_request(checkpoint: Checkpoint) -> TimeStampRequest:
    return TimestampRequestBuilder().data(checkpoint.text.encode()).build()


def check_reply(reply: bytes, request: TimeStampRequest, checkpoint: Checkpoint) -> None:
    """Raise `ValueError` unless the request was granted. Whom to trust is the verifier's choice."""
    response = _decode(reply)
    if response.status != 0:
        raise ValueError(f"its status is {response.status}")
    digest, info = sha512(checkpoint.text.encode()).digest(), response.tst_info
    if (info.message_imprint.message, info.nonce) != (digest, request.nonce):
        raise ValueError("it answers another request")


def stamps(
    checkpoint: Checkpoint, roots: Sequence[x509.Certificate]
) -> Iterator[tuple[str, datetime]]:
    """The authority and time of each stamp that holds under one of `roots`."""
    verifier = VerifierBuilder(roots=list(roots)).build()
    for line in checkpoint.signatures:
        if line.name == STAMP_NAME:
            with suppress(ValueError, VerificationError, x509.InvalidVersion):
                response = _decode(line.signature)
                verifier.verify_message(response, checkpoint.text.encode())
                yield _authority(response), response.tst_info.gen_time


def _authority(response: TimeStampResponse) -> str:
    [signer] = response.signed_data.signer_infos
    [subject] = {
        certificate.subject
        for certificate in map(x509.load_der_x509_certificate, response.signed_data.certificates)
        if (certificate.issuer, certificate.serial_number) == (signer.issuer, signer.serial_number)
    }
    return subject.rfc4514_string()


def _decode(reply: bytes) -> TimeStampResponse:
    return decode_timestamp_response(_sorted_at(reply, _PATH_TO_CERTIFICATES))


def _sorted_at(der: bytes, path: Sequence[int]) -> bytes:
    """Authorities send their chain in any order, unsigned. The parser takes only DER's order."""
    if not path:
        return b"".join(sorted(header + content for header, content in _elements(der)))
    return b"".join(
        header + (_sorted_at(content, path[1:]) if header[0] == path[0] else content)
        for header, content in _elements(der)
    )


def _elements(der: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = 0
    while position < len(der):
        start, length = position + 2, int.from_bytes(der[position + 1 : position + 2])
        if length > 0x7F:
            start += length & 0x7F
            length = int.from_bytes(der[position + 2 : start])
        yield der[position:start], der[start : start + length]
        position = start + length
