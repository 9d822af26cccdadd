"""The hooks that Inspect finds through the `inspect_ai` entry point."""

import os
from typing import TYPE_CHECKING, ClassVar

from inspect_ai.hooks import (
    EvalSetStart,
    Hooks,
    RunEnd,
    RunStart,
    SampleEnd,
    SampleStart,
    TaskEnd,
    TaskStart,
    hooks,
)

from ._record.environment import (
    KEY_ENV,
    PATH_ENV,
    has_key,
    has_receipts,
    read_settings,
    undo_reload,
    withhold_secrets,
)

if TYPE_CHECKING:
    from ._record.run import Run

__all__ = ["KEY_ENV", "PATH_ENV", "CorrlogReceiptHook"]


@hooks(name="corrlog_receipt", description="Signs each eval, and a receipt for each failure.")
class CorrlogReceiptHook(Hooks):
    """Dormant until a signing key and a place for receipts are both in the environment.

    Settings are read when a run starts. Nothing that goes wrong here stops the eval.
    """

    _any_running: ClassVar[bool] = False

    def __init__(self) -> None:
        self._run: Run | None = None
        self._eval_set_folders: dict[str | None, str] = {}

    def enabled(self) -> bool:
        if self._run is None:
            return self._wanted()
        # Inspect asks before every event, which is a chance to undo a forced reload of `.env`.
        undo_reload()
        return True

    def needs_full_sample(self) -> bool:
        return False

    async def on_eval_set_start(self, data: EvalSetStart) -> None:
        # Each retry is a run of its own, and must find a relative path where the first did.
        self._eval_set_folders = {data.eval_set_id: os.getcwd()}

    async def on_run_start(self, data: RunStart) -> None:
        from ._record.run import Run

        withhold_secrets()
        self._run = Run(read_settings(), self._eval_set_folders.get(data.eval_set_id, os.getcwd()))
        # Only now is it known which credentials the signer takes.
        withhold_secrets()
        CorrlogReceiptHook._any_running = True
        await self._run.start()

    async def on_task_start(self, data: TaskStart) -> None:
        if self._run:
            await self._run.start_task(data.spec, data.plan)

    async def on_sample_start(self, data: SampleStart) -> None:
        if self._run:
            withhold_secrets()
            self._run.start_sample(data.eval_id, data.summary)

    async def on_sample_end(self, data: SampleEnd) -> None:
        if self._run:
            await self._run.end_sample(data.eval_id, data.sample)

    async def on_task_end(self, data: TaskEnd) -> None:
        if self._run:
            await self._run.end_task(data.eval_id, data.log)

    async def on_run_end(self, data: RunEnd) -> None:
        run, self._run = self._run, None
        CorrlogReceiptHook._any_running = False
        if run:
            await run.end()

    def _wanted(self) -> bool:
        return has_key() and has_receipts()


@hooks(name="corrlog_incomplete", description="Reports that receipts are only half set up.")
class _HalfConfiguredHook(CorrlogReceiptHook):
    """Inspect tells a disabled hook nothing, so this one takes the runs that the other cannot."""

    def _wanted(self) -> bool:
        return not self._any_running and has_key() != has_receipts()
