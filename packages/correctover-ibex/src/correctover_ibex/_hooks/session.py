"""One event of a coding agent, taken through the gate of its session's run."""

from argparse import Namespace
from typing import TYPE_CHECKING

from correctover_ibex._actions.state import RunState
from correctover_ibex._hooks.events import Answer, Event
from correctover_ibex._hooks.halts import Halts, hazards_for
from correctover_ibex._hooks.hosts import ClaudeCode, Host
from correctover_ibex._hooks.policy import config_from
from correctover_ibex._hooks.protection import Protection, own_paths, own_secrets
from correctover_ibex._hooks.replies import approved_in, reply_for
from correctover_ibex._hooks.vouching import note_links, vouched_for
from correctover_ibex._runs.notes import Step
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations import Call, Gate
from counterfoil_core import CounterfoilError

if TYPE_CHECKING:
    from counterfoil_core import Ledger

_SCHEDULERS = ("ScheduleWakeup", "CronCreate")
_REDACTED = (
    "The tool ran. Counterfoil replaced each credential in its result with a placeholder. "
    "Do not write a placeholder into a file."
)


class Session:
    def __init__(
        self,
        host: Host,
        event: Event,
        options: Namespace,
        state: RunState,
        ledger: "Ledger | None",
    ) -> None:
        config = config_from(options.policy)
        verifier = CorrectoverIbexVerifier(config, ledger=ledger, content=options.keep_content)
        self.host, self.event, self.options, self.state = host, event, options, state
        self.run = verifier.run(options.run or event.session, options.principal, state=state)
        self.gate, self.policy = Gate(verifier, observe_only=options.observe_only), config._policy
        self.halts = Halts(self.run, state, event)
        self.user = f"{options.principal or 'the user'}, in {host.title}"

    def answer(self) -> Answer:
        stages = {"prompt": self.prompt, "before": self.before, "batch": self.batch}
        return stages.get(self.event.stage, self.after)()

    def prompt(self) -> Answer:
        words, other, unseen = self.host.prompt_of(self.event)
        if unseen and (refusal := self._refusal_of(unseen)):
            return refusal
        with self.state:
            if self.state.get(f"scheduled:{words.strip()}"):
                words, other = "", words + other
        approved = approved_in(self.state, words)
        for call in approved:
            self.run.answer(call, approved=True, by=self.user)
        self.halts.lift(approved, self.user)
        if other or unseen:
            self.run.heard(self.event.name, other + unseen)
        if words:
            self.run.user_said(words)
        return self.halts.answer()

    def before(self) -> Answer:
        host, event = self.host, self.event
        protection = Protection(own_paths(self.options), event.cwd)
        call = self.gate.begin(
            event.tool,
            event.arguments,
            event.call_id,
            run=self.run,
            cwd=event.cwd,
            findings=protection.against(event.tool, event.arguments),
            vouched=vouched_for(self.state, event),
        )
        self._raise_failure(call)
        if event.tool in _SCHEDULERS:  # its prompt will come back as if the user had typed it
            with self.state:
                prompt = str(event.arguments.get("prompt")).strip()
                self.state.put(f"scheduled:{prompt}", True, lasting=True)
        if call.stop is None:
            return {}
        if call.permit is None or not call.is_held:
            return host.deny(event, call.stop.notice)
        with self.state:
            if isinstance(host, ClaudeCode) and host.can_ask(event):
                self.state.put(f"asked:{call.permit.call}", True)
                return host.ask(call.permit.question)
            reply = reply_for(self.state, call.permit.call)
        how = f"If the user replies `{reply}`, make the very same call again."
        question = f"Counterfoil: {call.permit.question}\nTo allow it once, reply: {reply}"
        return host.deny(event, f"{call.stop.notice}\n{how}") | {"systemMessage": question}

    def after(self) -> Answer:
        host, event = self.host, self.event
        call = self.gate.resume(event.tool, event.arguments, event.call_id, run=self.run)
        self._explain_why_it_ran(call)
        call.request.is_error = host.failed(event)
        call.request.forbidden_patterns = own_secrets(self.options.key_file)
        stop = self.gate.finish(call, host.output_of(event))
        self._raise_failure(call)
        if stop is None:
            note_links(self.state, call.output)
        if not (stop or call.is_redacted):
            self.halts.note("cleared")
        elif event.stage == "failed" and call.result is not None:
            rules = [found.rule for found in call.result.findings if found.severity != "warn"]
            if stop and stop.harmless:
                self.run.override(call.result, by=host.title)
            else:
                self.halts.halt(event.tool, rules, call.permit.call if call.permit else None)
        elif stop:
            self.halts.note("withheld")
            return host.withhold(event, stop.notice)
        else:
            return host.replace(event, call.output, _REDACTED)
        return {}

    def batch(self) -> Answer:
        if not self.options.observe_only:
            self.halts.look_at_batch(self.policy)
        return self.halts.answer()

    def _refusal_of(self, unseen: str) -> Answer:
        """A prompt cannot be redacted, so one that holds a hazard is dropped whole."""
        name = self.event.name
        if not (rules := [found.rule for found in hazards_for(self.policy, name, unseen)]):
            return {}
        summary = f"What a file or a background task put in a prompt breaks {', '.join(rules)}."
        step: Step = "override" if self.options.observe_only else "withheld"
        self.run.record(step, tool=name, rules=rules, summary=summary)
        reason = f"Counterfoil did not send this. {summary} The agent may read it with a tool."
        return {} if self.options.observe_only else {"decision": "block", "reason": reason}

    def _raise_failure(self, call: Call) -> None:
        if call.fault is not None:
            raise CounterfoilError(call.fault)

    def _explain_why_it_ran(self, call: Call) -> None:
        """A stopped call has run: either the host asked the user for us, or it did not obey."""
        if call.permit is None or call.permit.passed:
            return
        with self.state:
            was_asked = self.state.get(f"asked:{call.permit.call}")
        if was_asked:
            call.permit = self.run.approve(call.permit, by=self.user)
        if not call.permit.passed:
            self.run.override(call.permit, by=self.user if was_asked else self.host.title)
