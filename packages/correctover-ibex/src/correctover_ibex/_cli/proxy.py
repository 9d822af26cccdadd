"""`correctover-ibex proxy`. It starts with every host, so it loads only what its options need."""

import argparse
import gc
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from correctover_ibex._cli.guarding import filled, guarding_parser, seconds_up_to
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._proxy import stdio
from correctover_ibex._proxy.child import Child
from correctover_ibex._proxy.guard import Guard
from correctover_ibex._proxy.messages import log
from correctover_ibex._proxy.own import Own, environment_without_key
from correctover_ibex._proxy.pins import Pins
from correctover_ibex._proxy.screen import Screen
from correctover_ibex._proxy.tools import Tools
from correctover_ibex._state_files import FileState
from correctover_ibex._state_folder import default_state_folder
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations._gate import Gate
from counterfoil_core import CounterfoilError, InputError

if TYPE_CHECKING:
    from correctover_ibex._proxy.http.answers import Endpoint

_IDLE_RUN = 8 * 3600
_Stoppable = TypeVar("_Stoppable", bound="Child | Endpoint")


def main(arguments: list[str]) -> int:
    parser = _parser()
    # Without the `--`, an option of ours after the command would go to the server unnoticed.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options, stray = parser.parse_known_args(arguments[:end])
    if stray:
        parser.error(f"{stray[0]} is no option; the server's command goes after --")
    options.command = arguments[end + 1 :]
    if bool(options.command) == bool(options.url):
        parser.error("name the server either with -- COMMAND or with --url")
    for option, needed in (
        ("key_file", "ledger"),
        ("keep_content", "ledger"),
        ("header_from", "url"),
        ("allow_origin", "listen"),
    ):
        if getattr(options, option) and not getattr(options, needed):
            parser.error(f"--{option.replace('_', '-')} needs --{needed}")
    _on_signals(_stop)
    try:
        with _guard(options) as guard, suppress(SystemExit):  # A signal is no failure of the run.
            gc.freeze()  # What has been loaded stays, and need not be looked through again.
            with ExitStack() as stack:
                return _serve(options, guard, stack)
    except (CounterfoilError, OSError) as fault:
        log(f"error: {fault}")
        return 2
    return 0


def _on_signals(handler: Callable[[int, object], None]) -> None:
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


def _stop(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # A second one must not cut the last receipts short.
    sys.exit(0)


def _started(start: Callable[[], _Stoppable], stack: ExitStack) -> _Stoppable:
    """A signal waits until the server's stop is on the stack, or it would be left running."""
    came: list[int] = []
    _on_signals(lambda number, _: came.append(number))
    try:
        server = start()
        stack.callback(server.stop)
    finally:
        _on_signals(_stop)
    if came:
        _stop(came[0], None)
    return server


@contextmanager
def _guard(options: argparse.Namespace) -> Iterator[Guard]:
    config = CorrectoverIbexConfig.from_toml(options.policy) if options.policy else None
    folder = Path(options.state or default_state_folder())
    pins = Pins(folder)
    pins.prepare()
    with ExitStack() as stack:
        ledger = state = None
        if options.ledger:
            from counterfoil_core import open_ledger

            ledger = stack.enter_context(open_ledger(options.ledger, options.key_file))
        if options.run:
            state = FileState(folder, options.run, idle=_IDLE_RUN)
            stack.callback(state.close)
            state.keep_in_use()
        verifier = CorrectoverIbexVerifier(config, ledger=ledger, content=options.keep_content)
        run = verifier.run(options.run, principal=options.principal, state=state)
        backlog = None
        if not options.run:  # A shared run outlives each of its proxies, and others read its state.
            backlog = stack.enter_context(run).index_later()
        gate = Gate(verifier, observe_only=options.observe_only)
        screen = Screen(gate, run, Own(options), options.name)
        guard = Guard(screen, Tools(screen, pins, *_server(options)), options.timeout, backlog)
        stack.callback(guard.calls.close)
        yield guard


def _server(options: argparse.Namespace) -> tuple[object, str]:
    """What tells the server's pins from others', and a label, which holds no secret."""
    if options.name:
        return options.name, options.name
    if options.url:
        return [options.url], re.sub(r".*//(.*@)?|[/?#].*", "", options.url)
    words = [os.path.abspath(word) if os.path.isfile(word) else word for word in options.command]
    return words, Path(words[0]).name


def _headers(pairs: list[str]) -> dict[str, str]:
    headers = {}
    for name, _, variable in (pair.partition("=") for pair in pairs):
        if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and variable.isidentifier()):
            raise InputError("--header-from takes HEADER=VARIABLE, as in Authorization=API_TOKEN")
        if not (value := os.environ.get(variable, "").strip()):
            raise InputError(f"the variable that --header-from names for {name} is not set")
        headers[name.lower()] = value
    return headers


def _serve(options: argparse.Namespace, guard: Guard, stack: ExitStack) -> int:
    if options.url:
        from correctover_ibex._proxy.http.dialer import Dialer
        from correctover_ibex._proxy.http.remote import Remote

        remote = Remote(options.url, _headers(options.header_from))
        if not options.listen:
            return stdio.serve(guard, Dialer(remote, guard.tools.definition_for))
    else:
        ledger = guard.gate.verifier.ledger
        environ = environment_without_key(ledger._key if ledger else None)
        start_child = partial(Child, options.command, environ, options.timeout)
        if not options.listen:
            return stdio.serve(guard, _started(start_child, stack))

    from correctover_ibex._proxy.http.hosted import Hosted
    from correctover_ibex._proxy.http.listener import Listener

    with Listener(options.listen, options.allow_origin, guard) as listener:
        listener.serve(_started(lambda: remote if options.url else Hosted(start_child), stack))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = guarding_parser(
        "proxy",
        "Stand in front of an MCP server: authorize each call, and check each result.",
        run="Share this run with other proxies.",
        usage="%(prog)s [OPTIONS] -- COMMAND...\n       %(prog)s [OPTIONS] --url URL",
    )
    add = partial(parser.add_argument, type=filled)
    add("--url", help="Reach a Streamable HTTP server, and start none.")
    add(
        "--header-from",
        metavar="HEADER=VARIABLE",
        action="append",
        default=[],
        help="Send the server a header whose value is in a variable. Repeats.",
    )
    add("--listen", metavar="[HOST:]PORT", help="Serve HTTP at /mcp; on 127.0.0.1 by default.")
    add(
        "--allow-origin",
        metavar="ORIGIN",
        action="append",
        default=[],
        help="Accept this Origin beside loopback ones. Repeats.",
    )
    add("--name", help="The server's name. Policies then know its tools as mcp__NAME__TOOL.")
    add(
        "--timeout",
        metavar="SECONDS",
        type=seconds_up_to(86_400),
        default=300,
        help="Fail a request after this long without an answer or progress. Default: 300.",
    )
    return parser
