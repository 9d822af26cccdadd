"""Serving one host on standard input and output."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from correctover_ibex._proxy.child import lines_of
from correctover_ibex._proxy.guard import Guard
from correctover_ibex._proxy.messages import Malformed, Message, log, parse
from correctover_ibex._proxy.relay import TICK, Relay
from correctover_ibex._proxy.waiting import Route

_LAST_ANSWERS = 10.0
"""Seconds for which requests may still be answered once the host has closed its end."""


class Server(Protocol):
    """A child process, or a server at a URL."""

    def listen(self, receive: Callable[[bytes], None], ended: Callable[[str], None]) -> None: ...
    def send(self, message: Message) -> None: ...
    def hang_up(self) -> None: ...
    def stop(self) -> None: ...


def serve(guard: Guard, server: Server) -> int:
    """Relay until either side ends. The exit code is 1 if the server went first."""
    relay = Relay(guard)
    # Files of our own: Python cannot shut down while a thread is inside sys.stdin.
    source, sink = (
        open(os.dup(0), "rb", buffering=1 << 16),  # noqa: SIM115
        open(os.dup(1), "wb", buffering=1 << 16),  # noqa: SIM115
    )
    os.dup2(2, 1)  # What a custom rule prints must not reach the host as a message.
    host_left, server_left, either_left = (threading.Event() for _ in range(3))
    writing = threading.Lock()

    def to_host(line: bytes) -> None:
        with writing, suppress(OSError):
            sink.write(line + b"\n")
            sink.flush()

    route = Route(to_host, server.send, server.send)

    def from_server(line: bytes) -> None:
        if checked := relay.from_server(line, route):
            to_host(checked)

    def ended(how: str) -> None:
        if not host_left.is_set():
            log(how)
        relay.close(how)
        server_left.set()
        either_left.set()

    def read_host() -> None:
        try:
            for line in lines_of(source):
                try:
                    relay.from_host(parse(line), route)
                except Malformed as fault:
                    log(f"The host sent {fault}.")
                    to_host(fault.refusal())
        finally:
            host_left.set()
            either_left.set()

    server.listen(from_server, ended)
    threading.Thread(target=read_host, daemon=True).start()
    try:
        while not either_left.wait(TICK):
            relay.expire()
            guard.catch_up()
        if not host_left.is_set():
            return 1
        server.hang_up()
        until = time.monotonic() + _LAST_ANSWERS
        while relay.busy and time.monotonic() < until and not server_left.wait(0.01):
            relay.expire()
        return 0
    finally:
        host_left.set()
        server.stop()
        server_left.wait(1)
        relay.close("The proxy was stopped.")
