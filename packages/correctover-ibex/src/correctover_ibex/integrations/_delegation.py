"""Which tools are running around this code, so that an agent inside one is known for what it is.

Such an agent's "user" is another model. Its calls belong to the run that called the tool.
"""

from contextvars import ContextVar

from correctover_ibex._runs.run import Run


class Running:
    """A guarded tool's body, as a `with` block.

    `turn` stands for the model's turn that made the call. A second guard around the same call
    names the same turn, and so is not taken for an agent inside the tool.
    """

    __slots__ = ("_outer", "is_over", "run", "turn")

    def __init__(self, run: Run, turn: object = None) -> None:
        self.run, self.turn = run, turn

    def __enter__(self) -> None:
        self._outer, self.is_over = _running.get(), False
        _running.set((self, *self._outer))

    def __exit__(self, *_: object) -> None:
        self.is_over = True  # for a task that the tool started, and that outlives it
        _running.set(self._outer)


_running: ContextVar[tuple[Running, ...]] = ContextVar("running tools", default=())


def callers(turn: object) -> list[Run]:
    """The runs that wait for the agent whose turn this is, the nearest first."""
    around = (tool for tool in _running.get() if not tool.is_over and tool.run.id is not None)
    return [tool.run for tool in around if tool.turn is None or tool.turn != turn]
