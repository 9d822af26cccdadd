"""A server that the proxy starts and speaks to over its standard input and output."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO

from correctover_ibex._proxy.messages import MAX_BYTES, Message
from counterfoil_core import InputError

_GRACE = 2.0


def lines_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Lines that are not blank. Of one past the limit, only enough to show that it is."""
    while line := stream.readline(MAX_BYTES + 1):
        if len(line) > MAX_BYTES or not line.isspace():
            yield line
        while len(line) > MAX_BYTES and not line.endswith(b"\n"):
            line = stream.readline(MAX_BYTES + 1)


class Child:
    """The process. `listen` hands on its lines, and then once how it ended."""

    def __init__(self, command: Sequence[str], environ: Mapping[str, str], timeout: float) -> None:
        try:
            # A session of its own, so that what a launcher such as npx starts is stopped too.
            self._process = subprocess.Popen(
                [shutil.which(command[0]) or command[0], *command[1:]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environ,
                start_new_session=True,
                bufsize=1 << 16,
            )
        except OSError as fault:
            raise InputError(f"cannot start the server {command[0]}: {fault.strerror}") from None
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._timeout = timeout
        self._writing = threading.Lock()
        self._writing_since: float | None = None
        self._killed_for: str | None = None

    def listen(self, receive: Callable[[bytes], None], ended: Callable[[str], None]) -> None:
        def read() -> None:
            try:
                for line in lines_of(self._output):
                    receive(line)
            finally:
                ended(self._ending())

        threading.Thread(target=read, daemon=True).start()
        threading.Thread(target=self._watch, daemon=True).start()

    def send(self, message: Message) -> None:
        """Never raises: a server that takes no more input is ended, and reported as such."""
        with self._writing:
            self._writing_since = time.monotonic()
            try:
                self._input.write(message.line + b"\n")
                self._input.flush()
            except (OSError, ValueError):
                threading.Thread(target=self.stop, daemon=True).start()
            self._writing_since = None

    def hang_up(self) -> None:
        """Close the server's input, which asks it to finish."""
        if self._writing.acquire(timeout=_GRACE):
            with suppress(OSError):
                self._input.close()
            self._writing.release()

    def stop(self) -> None:
        self.hang_up()
        if not self._exits():
            self._signal(kill=False)
            if not self._exits():
                self._signal(kill=True)
        self._signal(kill=False)  # what it left behind; the proxy may exit before `_watch` does it

    def _exits(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE)
        return self._process.returncode is not None

    def _signal(self, *, kill: bool) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL if kill else signal.SIGTERM)

    def _watch(self) -> None:
        while self._process.poll() is None:
            since = self._writing_since
            if since is not None and time.monotonic() - since > self._timeout:
                self._killed_for = f"read no input for {self._timeout:g} s, and was stopped"
                self._signal(kill=True)
            time.sleep(0.2)
        # What the server left behind would keep its output open, and hide that it is gone.
        self._signal(kill=False)

    def _ending(self) -> str:
        if not self._exits():
            self._killed_for = "closed its output"
            self.stop()
        code = self._process.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        return f"The server {self._killed_for or how}."
