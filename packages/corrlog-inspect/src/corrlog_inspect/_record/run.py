"""The hook's work during one run."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import anyio
from inspect_ai.log import (
    EvalLog,
    EvalPlan,
    EvalSample,
    EvalSampleSummary,
    EvalSpec,
    read_eval_log_sample_async,
)

from counterfoil_core import CounterfoilError, InputError, Ledger, Signer, SigningKey, open_ledger
from counterfoil_core.wording import counted, printable

from .._model.records import END, SAMPLE, Origin
from .._model.rules import Rules, rules_of_task
from .._model.values import as_logged
from .environment import CORE_KEY_ENV, PATH_ENV, Settings, misspelt, withhold_core_key
from .gathering import Gathering
from .keys import signing_key
from .task import Ended, Task
from .writer import Writer

MAX_THREADS = 8


class Run:
    """Signs the tasks of one run, and accounts for all that it could not sign."""

    def __init__(self, settings: Settings, folder: str) -> None:
        self._tasks: dict[str, Task] = {}
        self._ending: dict[str, Gathering[Ended]] = {}
        self._failures = self._started = 0
        self._said: set[str] = set()
        self._problem = ""
        self._sealed = True
        self._rules = Rules()
        self._writer: Writer | None = None
        # Threads of our own, so that a slow ledger cannot use up those that Inspect needs.
        self._threads = anyio.CapacityLimiter(MAX_THREADS)
        for warning in misspelt():
            self._say_once(warning)
        try:
            self._rules = Rules.parse([settings.failures])
            key = signing_key(settings, folder)
            _withhold_copy(key)
            self._writer = Writer(_open_ledger(settings, folder, key), key, self._trouble)
        except (CounterfoilError, OSError) as error:
            self._trouble(str(error), "no receipts will be written")

    async def start(self) -> None:
        # Finds a ledger that is out of reach, or was cut, before any sample runs.
        await self._in_thread(self._writer, self._seal)

    async def start_task(self, spec: EvalSpec, plan: EvalPlan) -> None:
        self._started += 1
        rules, writer = self._rules, self._writer
        try:
            rules = Rules.parse([*rules.texts, *rules_of_task(spec.task, spec.metadata)])
        except InputError as error:
            writer = None
            self._trouble(str(error), f"no receipts will be written for {spec.task}")
        header = as_logged({"eval": spec, "plan": plan})
        task = self._tasks[spec.eval_id] = Task(header, rules, writer, self._failed)
        self._ending[spec.eval_id] = Gathering(partial(self._in_thread, writer, task.write_samples))
        for rule in task.rules_without_a_scorer():
            scorers = ", ".join(task.scorers) or "none"
            self._say_once(
                f"the failure rule {rule} names no scorer of {spec.task}, which has {scorers}"
            )
        await self._in_thread(writer, task.write_start)

    def start_sample(self, eval_id: str, sample: EvalSampleSummary) -> None:
        self._tasks[eval_id].running[sample.uuid] = (sample.id, sample.epoch)

    async def end_sample(self, eval_id: str, sample: EvalSample, made_from: Origin = "run") -> None:
        """A failure returns only once it is signed."""
        task = self._tasks[eval_id]
        ended = task.note(sample, made_from)
        self._failures += bool(ended.failures)
        await self._ending[eval_id].add(ended, len(task.running), must_wait=bool(ended.failures))

    async def end_task(self, eval_id: str, log: EvalLog) -> None:
        task = self._tasks[eval_id]
        with anyio.CancelScope(shield=True):
            await self._end_interrupted_samples(task, log.location)
            await self._in_thread(task.writer, task.write_end, log)
            await self._in_thread(self._writer, self._seal)
        del self._tasks[eval_id], self._ending[eval_id]

    async def end(self) -> None:
        await self._in_thread(self._writer, self._close)
        _say(self._summary())

    async def _in_thread(
        self, writer: Writer | None, job: Callable[..., None], *arguments: object
    ) -> None:
        """Do a job that needs the ledger, to its end even if the eval is being cancelled."""
        if writer is None:
            return
        with anyio.CancelScope(shield=True):
            try:
                await anyio.to_thread.run_sync(job, writer, *arguments, limiter=self._threads)
            except Exception as error:
                self._failed(error)

    async def _end_interrupted_samples(self, task: Task, log: str) -> None:
        """Cancelling a task can fall between logging a sample and telling the hooks.

        A retry reuses such a sample and tells no hook either, so it is signed from the log.
        """
        for uuid, (sample_id, epoch) in list(task.running.items()):
            try:
                sample = await read_eval_log_sample_async(log, sample_id, epoch)
            except Exception:
                # Most were never logged. A log that cannot be read must not stop the checkpoint.
                continue
            if sample.uuid == uuid:
                await self.end_sample(task.attempt.eval_id, sample, "log")

    def _seal(self, writer: Writer) -> None:
        writer.flush()
        try:
            writer.ledger.checkpoint()
            self._sealed = True
        except CounterfoilError as error:
            self._sealed = False
            self._trouble(str(error))

    def _close(self, writer: Writer) -> None:
        if any(self._missing()) or not self._sealed:
            self._seal(writer)
        try:
            writer.ledger.close()
        except CounterfoilError as error:
            self._sealed = False
            self._trouble(str(error))

    def _missing(self) -> tuple[int, int]:
        """How many receipts are not in the ledger, and how many tasks have no signed log."""
        written = self._writer.written if self._writer else {SAMPLE: 0, END: 0}
        return self._failures - written[SAMPLE], self._started - written[END]

    def _summary(self) -> str:
        receipts, tasks = self._missing()
        line = f"{counted(self._failures - receipts, 'receipt')} written"
        if self._writer:
            line += f" to {self._writer.ledger.location}"
        line += f", {receipts:,} missing"
        if tasks:
            line += f", {counted(tasks, 'log')} not signed"
        if not self._sealed:
            line += ", no checkpoint"
        if receipts or tasks or not self._sealed or not self._writer:
            line += f" ({self._problem})"
        if receipts or tasks:
            options = "".join(f" --failure {shlex.quote(rule)}" for rule in self._rules.texts)
            line += f". Recover them with: corrlog-inspect backfill LOG... --receipts FILE{options}"
        return line

    def _failed(self, error: Exception) -> None:
        # The words of an error that is not ours could quote a sample.
        unknown = f"a record could not be made ({type(error).__name__})"
        self._trouble(str(error) if isinstance(error, InputError) else unknown)

    def _trouble(self, problem: str, effect: str = "") -> None:
        self._problem = problem
        self._say_once(f"{effect}: {problem}" if effect else problem)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            _say(text)


def _withhold_copy(key: Signer) -> None:
    """The core's variable may spell the same key in another way. A different key is left alone."""
    with suppress(InputError):
        if SigningKey.parse(os.environ.get(CORE_KEY_ENV, "")).public_key == key.public_key:
            withhold_core_key()


def _open_ledger(settings: Settings, folder: str, key: Signer) -> Ledger:
    if not settings.receipts:
        raise InputError(f"there is a signing key, but {PATH_ENV} is not set")
    if "://" in settings.receipts:
        return open_ledger(settings.receipts, key)
    return open_ledger(os.path.join(folder, os.path.expanduser(settings.receipts)), key)


def _say(text: str) -> None:
    # Not a log message: no --log-level may hide that receipts are missing.
    print(f"corrlog-inspect: {printable(text)}", file=sys.stderr, flush=True)
