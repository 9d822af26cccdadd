"""The `correctover-ibex` command."""

from typing import Annotated, Any

import typer

from correctover_ibex._cli import pins
from correctover_ibex._cli.check import check
from correctover_ibex._cli.options import FileArgument, PolicyOption, unusable
from correctover_ibex._cli.rules_page import markdown
from correctover_ibex._cli.setup import setup
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._proofs.recompute import Recomputation, recompute_proof
from correctover_ibex._rules.catalogue import RULES, RULES_VERSION
from correctover_ibex._transcripts.calls_file import values_in
from counterfoil_core import InputError
from counterfoil_core.commands import JsonOption, new_app, print_json, read_text, run
from counterfoil_core.wording import printable

app = new_app("correctover-ibex", "Decide on an agent's tool calls, and check their results.")
app.command()(check)


@app.command()
def rules(
    as_json: JsonOption = False,
    as_markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown page.")] = False,
) -> None:
    """List the built-in rules."""
    if as_json:
        members = ("id", "dimension", "severity", "kind", "summary")
        print_json([{name: getattr(rule, name) for name in members} for rule in RULES])
    elif as_markdown:
        print(markdown(), end="")
    else:
        width = max(len(rule.id) for rule in RULES)
        for rule in RULES:
            print(f"{rule.id:{width}}  {rule.severity:8}  {rule.summary}")


@app.command()
def recompute(
    file: FileArgument = "-", policy: PolicyOption = None, as_json: JsonOption = False
) -> None:
    """Recompute a proof, or a file of them. With --policy, each must be under that policy.

    Exits 1 if a proof does not hold; else 2 if a line is no proof or there is none.
    """
    config = CorrectoverIbexConfig.from_toml(policy) if policy else None
    proofs: list[dict[str, Any]] = []
    problems: list[dict[str, str]] = []
    for place, proof in values_in(read_text(file)):
        try:
            if isinstance(proof, InputError):
                raise proof
            again = recompute_proof(proof, config=config)
        except InputError as error:
            unusable(problems, place, error)
            continue
        proof_hash = again.result.verdict.proof_hash if again.ok and again.result else None
        described = {"place": place, "ok": again.ok, "proof_hash": proof_hash}
        described |= {"rules_version": again.rules_version, "agrees": again.agrees}
        proofs.append(described | {"faults": again.faults})
        if not as_json:
            outcome = f"holds, {proof_hash}" if again else f"FAILS: {'; '.join(again.faults)}"
            print(printable(f"{place}: {outcome}{_under_which_rules(again)}"))
    if not proofs and not problems:
        raise InputError("there is no proof to recompute")
    hold = all(proof["ok"] for proof in proofs)
    if as_json:
        print_json({"ok": hold and not problems, "proofs": proofs, "problems": problems})
    raise typer.Exit(1 if not hold else 2 if problems else 0)


app.command()(setup)
# `__main__` starts these three without typer. They are here for the list in `--help`.
app.command("hook", help="Answer one event of Claude Code, Codex or Gemini CLI.")(lambda: None)
app.command("proxy", help="Stand in front of an MCP server.")(lambda: None)
app.command("relay", help="Show Codex's hooks the failures of an MCP server.")(lambda: None)
app.command()(pins.pins)
app.command()(pins.accept)


def _under_which_rules(again: Recomputation) -> str:
    if not again.ok or again.rules_version == RULES_VERSION:
        return ""
    today = "were not run" if again.today is None else f"would {again.today.ibex_decision}"
    today = "agree" if again.agrees else today
    return f", under the rule set {again.rules_version}; today's rules {today}"


def main() -> None:
    run(app)
