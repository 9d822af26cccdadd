"""The hook's work during one run."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import anyio
from inspect_ai.log import EvalSample, EvalSampleSummary, EvalSpec, read_eval_log_sample_async

from counterfoil_core import CounterfoilError, Entry, InputError, Ledger, SigningKey
from counterfoil_core.wording import counted, printable

from .._model.outcomes import Attempt, Outcome, rules_in_metadata, score_values, without_media
from .._model.receipts import Origin, failure_entry, rules_entry
from .._model.rules import Rules
from .environment import CORE_KEY_ENV, FAILURES_ENV, PATH_ENV, Settings, withhold_core_key
from .keys import signing_key
from .writer import Writer

MAX_THREADS = 8


@dataclass
class _Task:
    attempt: Attempt
    rules: Rules
    signs: bool
    logs_media: bool
    failures: int = 0
    scorers: set[str] = field(default_factory=set)
    can_fail: bool = False
    running: dict[str | None, tuple[int | str, int]] = field(default_factory=dict)

    def entry(self, sample: EvalSample, made_from: Origin) -> Entry:
        logged = sample if self.logs_media else without_media(sample)
        return failure_entry(self.attempt, Outcome.of(logged, self.attempt), self.rules, made_from)


class Run:
    """Signs the failures of one run, and accounts for every one that it could not sign."""

    def __init__(self, settings: Settings, folder: str) -> None:
        self._tasks: dict[str, _Task] = {}
        self._failures = 0
        self._said: set[str] = set()
        self._problem = ""
        self._sealed = True
        self._rules = Rules()
        self._writer: Writer | None = None
        # Threads of our own, so that a slow ledger cannot use up those that Inspect needs.
        self._threads = anyio.CapacityLimiter(MAX_THREADS)
        try:
            self._rules = Rules.parse([settings.failures])
            key = signing_key(settings, folder)
            _withhold_copy(key)
            self._writer = Writer(_open_ledger(settings, folder, key), self._trouble)
        except (CounterfoilError, OSError) as error:
            self._trouble(str(error), "no receipts will be written")

    async def start(self) -> None:
        # Finds a ledger that is out of reach, or was cut, before any sample runs.
        await self._in_thread(self._seal)

    def start_task(self, spec: EvalSpec) -> None:
        rules, signs = self._rules, True
        try:
            rules = Rules.parse([*rules.texts, *rules_in_metadata(spec)])
        except InputError as error:
            signs = False
            self._trouble(str(error), f"no receipts will be written for {spec.task}")
        logs_media = spec.config.log_images is not False
        self._tasks[spec.eval_id] = _Task(Attempt.of(spec), rules, signs, logs_media)

    def start_sample(self, eval_id: str, sample: EvalSampleSummary) -> None:
        self._tasks[eval_id].running[sample.uuid] = (sample.id, sample.epoch)

    async def end_sample(self, eval_id: str, sample: EvalSample, made_from: Origin = "run") -> None:
        task = self._tasks[eval_id]
        task.running.pop(sample.uuid, None)
        scores = score_values(sample)
        self._watch(task, scores)
        if not task.rules.failures(scores):
            return
        task.failures += 1
        self._failures += 1
        await self._in_thread(self._sign, task, sample, made_from)

    async def end_task(self, eval_id: str, log: str) -> None:
        task = self._tasks[eval_id]
        with anyio.CancelScope(shield=True):
            await self._end_interrupted_samples(task, log)
            await self._in_thread(self._record_rules, task)
            await self._in_thread(self._seal)
        del self._tasks[eval_id]
        if task.scorers and not task.can_fail:
            self._say_once(
                f"no score of {task.attempt.task} ({', '.join(sorted(task.scorers))}) could ever "
                f"count as a failure. Declare failures in {FAILURES_ENV}, such as f1<0.5 or "
                "grader[score]=I"
            )

    async def end(self) -> None:
        await self._in_thread(self._close)
        _say(self._summary())

    async def _in_thread(self, job: Callable[..., None], *arguments: object) -> None:
        """Do a job that needs the ledger, to its end even if the eval is being cancelled."""
        if self._writer:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(job, self._writer, *arguments, limiter=self._threads)

    def _watch(self, task: _Task, scores: dict[str, object]) -> None:
        task.scorers.update(scores)
        task.can_fail = task.can_fail or any(task.rules.covers(*score) for score in scores.items())

    async def _end_interrupted_samples(self, task: _Task, log: str) -> None:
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

    def _sign(self, writer: Writer, task: _Task, sample: EvalSample, made_from: Origin) -> None:
        if not task.signs:
            return
        try:
            entry = task.entry(sample, made_from)
        except Exception as error:
            # The error's own words could quote the sample.
            self._trouble(f"a sample could not be made into a receipt ({type(error).__name__})")
        else:
            writer.write(entry)

    def _record_rules(self, writer: Writer, task: _Task) -> None:
        if task.signs and task.rules.declared and not task.failures:
            try:
                writer.ledger.append(rules_entry(task.attempt, task.rules))
            except CounterfoilError as error:
                self._trouble(str(error), f"the failure rules of {task.attempt.task} are unsigned")

    def _seal(self, writer: Writer) -> None:
        writer.flush()
        try:
            writer.ledger.checkpoint()
            self._sealed = True
        except CounterfoilError as error:
            self._sealed = False
            self._trouble(str(error))

    def _close(self, writer: Writer) -> None:
        if writer.written < self._failures or not self._sealed:
            self._seal(writer)
        writer.ledger.close()

    def _summary(self) -> str:
        written = self._writer.written if self._writer else 0
        missing = self._failures - written
        line = f"{counted(written, 'receipt')} written"
        if self._writer:
            line += f" to {self._writer.ledger.location}"
        line += f", {missing:,} missing"
        if not self._sealed:
            line += ", no checkpoint"
        if missing or not self._sealed or not self._writer:
            line += f" ({self._problem})"
        if missing:
            options = "".join(f" --failure {shlex.quote(rule)}" for rule in self._rules.texts)
            line += f". Recover them with: corrlog-inspect backfill LOG... --receipts FILE{options}"
        return line

    def _trouble(self, problem: str, effect: str = "") -> None:
        self._problem = problem
        self._say_once(f"{effect}: {problem}" if effect else problem)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            _say(text)


def _withhold_copy(key: SigningKey) -> None:
    """The core's variable may spell the same key in another way. A different key is left alone."""
    with suppress(InputError):
        if SigningKey.parse(os.environ.get(CORE_KEY_ENV, "")).public_key == key.public_key:
            withhold_core_key()


def _open_ledger(settings: Settings, folder: str, key: SigningKey) -> Ledger:
    if not settings.receipts:
        raise InputError(f"there is a signing key, but {PATH_ENV} is not set")
    if "://" in settings.receipts:
        return Ledger(settings.receipts, key)
    return Ledger(os.path.join(folder, os.path.expanduser(settings.receipts)), key)


def _say(text: str) -> None:
    # Not a log message: no --log-level may hide that receipts are missing.
    print(f"corrlog-inspect: {printable(text)}", file=sys.stderr, flush=True)
