"""One call, as the rules see it."""

from typing import TYPE_CHECKING, Any

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.rule import Rule
from correctover_ibex._reading.output import NOT_JSON
from correctover_ibex._reading.places import WHOLE
from correctover_ibex._reading.roles import Role, command_of, role_of

if TYPE_CHECKING:
    from correctover_ibex._policy.compiled import ToolPolicy


class Call:
    """A request with its output as bytes and as data, and what the rules have raised so far."""

    data: Any = NOT_JSON
    printed = False
    """The data was read from a printed Python value, and not from JSON."""
    leading: Any = None
    """The JSON that the output opens with, where other text follows it."""
    elapsed_ns = 0
    _role: Role | None = None

    def __init__(self, request: VerificationRequest, policy: "ToolPolicy", text: bytes) -> None:
        self.request = request
        self.policy = policy
        self.text = text
        self.flags: list[tuple[Rule, str, str]] = []
        self.checked = {"structure", "identity", "integrity"}

    @property
    def role(self) -> Role:
        if self._role is None:
            self._role = role_of(self.request.tool_name, self.request.tool_input)
        return self._role

    @property
    def command(self) -> str | None:
        return command_of(self.request.tool_name, self.request.tool_input)

    def flag(self, rule: Rule, where: str = WHOLE, detail: str = "") -> None:
        """Raise a rule. Neither `where` nor `detail` may repeat a value from the output."""
        self.flags.append((rule, where, detail))
