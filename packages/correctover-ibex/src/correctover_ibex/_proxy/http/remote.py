"""A server at a URL. Requests run on an event loop, where one can be broken off at any point."""

import asyncio
import threading
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from correctover_ibex._proxy.http.answers import (
    JSON,
    Answer,
    End,
    Event,
    EventReader,
    Head,
    Headers,
)
from correctover_ibex._proxy.messages import MAX_BYTES, TOO_LARGE, Malformed, Message
from counterfoil_core import InputError

_CONNECT_SECONDS = 10


class Remote:
    def __init__(self, url: str, headers: Headers) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise InputError("--url must be a whole address, such as https://example.com/mcp")
        self._headers = {**headers, "accept-encoding": "identity"}
        self._client = httpx.AsyncClient(
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
            # Several hosts may share this client, so it keeps no cookie of any of them.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def start(self, verb: str, headers: Headers, message: Message | None, answer: Answer) -> None:
        exchange = self._exchange(verb, headers | self._headers, message, answer)
        answer.on_close(asyncio.run_coroutine_threadsafe(exchange, self._loop).cancel)

    def stop(self) -> None:
        """Its connections end with the process."""

    async def _exchange(
        self, verb: str, headers: Headers, message: Message | None, answer: Answer
    ) -> None:
        if message:
            headers["content-type"] = JSON
        sent = [(k.encode(), v.encode("latin-1", "replace")) for k, v in headers.items()]
        fault = None
        try:
            async with self._client.stream(
                verb, self._url, headers=sent, content=message.line if message else None
            ) as response:
                await _read(response, answer)
        except Malformed as what:
            fault = f"The server sent {what}."
        except Exception as failure:
            # Only its kind: the text may quote the server, or a secret in the address.
            fault = f"The connection to {self._url.host} failed ({type(failure).__name__})."
        answer.parts.put(End(fault))


async def _read(response: httpx.Response, answer: Answer) -> None:
    head = Head(response.status_code, dict(response.headers))
    answer.parts.put(head)
    if head.streams:
        events = EventReader()
        async for piece in response.aiter_raw():
            for event in events.feed(piece):
                while answer.full:
                    await asyncio.sleep(0.01)
                answer.parts.put(event)
        return
    body = bytearray()
    async for piece in response.aiter_raw():
        body += piece
        if len(body) > MAX_BYTES:
            raise Malformed(TOO_LARGE)
    answer.parts.put(Event(bytes(body)))
