"""Starting other processes, and waiting for them."""

import multiprocessing
import signal
import time

PATIENCE = 60


def wait_until(condition):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition did not come true in a minute"
        time.sleep(0.003)
    return value


def heed_ctrl_c():
    """For `preexec_fn`. A shell's background job ignores Ctrl-C, and so would what it starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def forked(job, *arguments):
    process = multiprocessing.get_context("fork").Process(target=job, args=arguments, daemon=True)
    process.start()
    return process


def succeeds(process, seconds=60):
    process.join(seconds)
    process.kill()
    return process.exitcode == 0
