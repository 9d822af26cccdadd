"""Opens what an event needs, and no more: a process starts for each."""

from argparse import Namespace
from contextlib import ExitStack, closing

import counterfoil_core
from correctover_ibex._hooks.events import Answer, Event
from correctover_ibex._hooks.halts import is_cleared
from correctover_ibex._hooks.hosts import Host
from correctover_ibex._state_files import FileState
from correctover_ibex._state_folder import default_state_folder
from counterfoil_core import InputError


def answer_to(host: Host, event: Event, options: Namespace) -> Answer:
    """Raises if the event cannot be checked and recorded."""
    if (options.key_file or options.keep_content) and not options.ledger:
        raise InputError("--key-file and --keep-content need --ledger")
    with ExitStack() as stack:
        run_id, folder = options.run or event.session, options.state or default_state_folder()
        state = stack.enter_context(closing(FileState(folder, run_id)))
        if event.stage == "batch" and is_cleared(state, event):
            return {}
        from correctover_ibex._hooks.session import Session

        ledger = None
        if options.ledger:
            ledger = counterfoil_core.open_ledger(options.ledger, options.key_file)
            stack.enter_context(ledger)
        return Session(host, event, options, state, ledger).answer()
