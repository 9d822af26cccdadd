"""`correctover-ibex hook`: one event in, one answer out, and "no" if anything at all goes wrong.

The hosts run the call when a hook exits 1 or outlasts their time-out. So this module needs only
the standard library, and loads the rest where a failure can be caught.
"""

import argparse
import gc
import json
import os
import signal
import sys
import threading

from correctover_ibex._cli.guarding import guarding_parser, seconds_up_to
from correctover_ibex._hooks.events import Answer, Event, EventError
from correctover_ibex._hooks.hosts import HOSTS, Host

MAX_EVENT_BYTES = 64 * 1024 * 1024
_LONGEST_TIMEOUT = 3600


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    reply = _Reply(HOSTS[options.host], options.observe_only)
    gc.disable()  # the process is too short for it to pay
    # Whatever else prints must not end up in the answer.
    sys.stdout = sys.stderr
    late = f"no decision within {options.timeout:g} seconds; is the ledger locked or far away?"
    timer = threading.Timer(options.timeout, reply.fail, [late])
    timer.daemon = True
    try:
        timer.start()
        if hasattr(signal, "alarm"):  # ends native code, which would keep the timer from running
            signal.alarm(int(options.timeout) + 10)
        data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
        if len(data) > MAX_EVENT_BYTES:
            raise EventError(f"the event is over the limit of {MAX_EVENT_BYTES:,} bytes")
        reply.event = reply.host.event_in(data)
        if reply.event is None:
            return reply.send({})
        from correctover_ibex._hooks.answering import answer_to

        return reply.send(answer_to(reply.host, reply.event, options))
    except BaseException as error:
        return reply.fail(_cause(error))


class _Reply:
    """The one answer of this process, from whichever thread has it first."""

    def __init__(self, host: Host, observe_only: bool) -> None:
        self.host, self._observe_only = host, observe_only
        self.event: Event | None = None
        self._turn = threading.Lock()

    def send(self, answer: Answer | None, complaint: str = "") -> int:
        """Ends the process at once: all is written by now, and tearing Python down takes time."""
        self._turn.acquire()
        status = 2
        try:
            if answer is None:
                os.write(2, f"{complaint}\n".encode("ascii", "backslashreplace"))
            else:
                with open(1, "w", closefd=False) as out:
                    print(json.dumps(answer), file=out)
                status = 0
        finally:
            os._exit(status)

    def fail(self, cause: str) -> int:
        if self._observe_only:
            return self.send({"systemMessage": f"Counterfoil could not record this: {cause}"})
        notice = f"Counterfoil could not check this, so it is stopped: {cause}"
        answer = None
        try:
            # Status 2 stops everything else, but Claude Code would still show the output.
            if self.event and self.event.stage == "after":
                answer = self.host.withhold(self.event, notice)
            elif self.event and self.event.stage == "before":
                answer = self.host.deny(self.event, notice)
        finally:
            self.send(answer, notice)
        return 2


def _cause(error: BaseException) -> str:
    """The message of an error that is not ours could quote the call, and is left out."""
    is_ours = any(kind.__name__ == "CounterfoilError" for kind in type(error).__mro__)
    if is_ours or isinstance(error, EventError):
        return str(error)
    name = type(error).__name__
    return f"{name}: {error}" if isinstance(error, ImportError | OSError) else name


def parser() -> argparse.ArgumentParser:
    parser = guarding_parser(
        "hook",
        "Answer one event of a coding agent, read from standard input.",
        run="The run's ID; without it, the host's ID for the session.",
    )
    add, seconds = parser.add_argument, seconds_up_to(_LONGEST_TIMEOUT)
    add("host", choices=HOSTS)
    add("--timeout", metavar="SECONDS", type=seconds, default=20, help="Deny after this long.")
    return parser
