"""A loopback proxy in front of the tests' cluster, which cuts a link at a chosen message."""

import select
import socket
import socketserver
import time
from contextlib import suppress

from loopback import InBackground


class Proxy(InBackground, socketserver.ThreadingTCPServer):
    """`fate(message)` decides what happens to each message from a client, or None to pass it.

    "lost": the server never gets it. "unanswered": the server acts on it and the client never
    hears. "late": the client is cut off first, and the server gets it a moment later.
    """

    def __init__(self, target):
        super().__init__(_Link)
        self.target = target
        self.fate = lambda message: None
        self.cuts = 0

    def cut(self, fate, *, at=b"", skip=0, times=1):
        """Cut at messages that hold `at`, after letting `skip` of them pass."""
        fates = iter([None] * skip + [fate] * times)
        self.fate = lambda message: next(fates, None) if at in message else None


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        client, proxy = self.request, self.server
        with suppress(OSError), socket.create_connection(("127.0.0.1", proxy.target)) as server:
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (message := source.recv(1 << 20)):
                    return
                if source is client and (fate := proxy.fate(message)):
                    break
                (server if source is client else client).sendall(message)
            proxy.cuts += 1
            if fate == "late":
                client.shutdown(socket.SHUT_RDWR)
                time.sleep(0.1)
            if fate != "lost":
                server.sendall(message)
                server.recv(1 << 20)
