"""Checks tool calls where agents run. Each framework has a module here, behind its own extra."""

from typing import TYPE_CHECKING

from correctover_ibex.integrations._call import Call
from correctover_ibex.integrations._callbacks import Approval, Approver, Observer, Reviewer
from correctover_ibex.integrations._gate import Gate, GateOptions
from correctover_ibex.integrations._reading import Reading, is_control_flow, read_plainly
from correctover_ibex.integrations._stop import Stop, ToolCallStopped

if TYPE_CHECKING:
    from correctover_ibex.integrations._decorator import verified
else:

    def __getattr__(name: str) -> object:
        """Hooks and proxies start cold, and have no use for the decorator."""
        if name != "verified":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from correctover_ibex.integrations._decorator import verified

        return verified


__all__ = [
    "Approval",
    "Approver",
    "Call",
    "Gate",
    "GateOptions",
    "Observer",
    "Reading",
    "Reviewer",
    "Stop",
    "ToolCallStopped",
    "is_control_flow",
    "read_plainly",
    "verified",
]
