"""The client of an RFC 3161 time-stamp authority. It is sent one hash."""

from hashlib import sha256

from .._errors import LedgerError
from .._format.checkpoint import STAMP_NAME, Checkpoint, SignatureLine
from .._format.timestamp import check_reply, stamp_request
from .._http import Service
from .client import WAIT_SECONDS, ConsistencyProof


class Authority:
    def __init__(self, url: str) -> None:
        self._service = Service("the time-stamp authority", url, WAIT_SECONDS)
        self._id = sha256(str(self._service).encode()).digest()[:4]

    def attest(self, checkpoint: Checkpoint, proof: ConsistencyProof) -> list[SignatureLine]:
        # An earlier stamp proves more than a later one.
        if any(line.signer == (STAMP_NAME, self._id) for line in checkpoint.signatures):
            return []
        request = stamp_request(checkpoint)
        headers = {"Content-Type": "application/timestamp-query"}
        status, reply = self._service.request("", request.as_bytes(), headers)
        try:
            if status != 200:
                raise ValueError(f"the HTTP status is {status}")
            check_reply(reply, request, checkpoint)
        except ValueError as error:
            raise LedgerError(f"{self._service} gave no time stamp: {error}") from None
        return [SignatureLine(STAMP_NAME, self._id, reply)]
