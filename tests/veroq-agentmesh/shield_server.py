"""A stand-in for Shield on loopback, and the replies that the real services give."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field

from loopback import HttpServer, QuietHandler

KEY = "vq_" + "loopback" + "0123456789"
TEXT = "NVIDIA reported $22B in Q4 revenue"


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    drip: float = 0
    hang_up: bool = False


@dataclass
class Call:
    path: str
    headers: object
    body: dict
    port: int
    time: float


def _counts(verdicts):
    return {
        "claims_extracted": len(verdicts),
        "claims_supported": verdicts.count("supported"),
        "claims_contradicted": verdicts.count("contradicted"),
    }


def _claims(verdicts, evidence_key):
    return [
        {
            "text": f"Claim {number}",
            "category": "financial",
            "verdict": verdict,
            "confidence": 0.95,
            "correction": "It was $22.1B" if verdict == "contradicted" else None,
            evidence_key: [{"source": "10-K", "position": "supports", "snippet": "Revenue rose"}],
        }
        for number, verdict in enumerate(verdicts, 1)
    ]


def hosted(score, *verdicts, **changes):
    claims = _claims(verdicts, "evidence_chain")
    return {
        "text": TEXT,
        "overall_confidence": score,
        "overall_verdict": "mixed",
        **_counts(verdicts),
        "claims_verified": len(verdicts),
        "claims": [{**claim, "receipt_id": f"r{n}"} for n, claim in enumerate(claims, 1)],
        "summary": "",
        "credits_used": 5,
        "processing_time_ms": 800,
        **changes,
    }


def self_hosted(*verdicts, **changes):
    return {
        "status": "ok",
        "trust_score": 0.95,
        **_counts(verdicts),
        "claims_unverifiable": verdicts.count("unverifiable"),
        "claims": _claims(verdicts, "evidence"),
        **changes,
    }


class _Handler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.read_body())
        call = Call(self.path, self.headers, body, self.client_address[1], time.monotonic())
        reply = self.server.answer(call)
        if reply.hang_up:
            self.close_connection = True
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(content), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            size = 1 if reply.drip else len(content) + 1
            for at in range(0, len(content), size):
                self.wfile.write(content[at : at + size])
                if reply.drip:
                    time.sleep(reply.drip)


class ShieldServer(HttpServer):
    """Gives its scripted replies in turn, and then repeats the last one."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(_Handler)
        self.calls = []
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()
        self.script(hosted(0.73, "supported", "supported", "contradicted"))

    def script(self, *replies):
        self._replies = list(replies)

    def answer(self, call):
        with self._lock:
            self.calls.append(call)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        reply = reply(call) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if reply.delay:
            time.sleep(reply.delay)
        with self._lock:
            self._at_once -= 1
        return reply
