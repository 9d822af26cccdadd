"""The `veroq-agentmesh` command."""

from contextlib import ExitStack
from typing import Annotated

import typer

from counterfoil_core import InputError
from counterfoil_core.commands import (
    JsonOption,
    KeyFileOption,
    LedgerOption,
    TimestampAuthorityOption,
    WitnessesOption,
    new_app,
    open_ledger,
    print_json,
    read_text,
    run,
)
from counterfoil_core.wording import printable
from veroq_agentmesh._backends.embedded.entailment import DEFAULT_MODEL
from veroq_agentmesh._backends.protocol import CheckError
from veroq_agentmesh._reports.report import ShieldContentReport
from veroq_agentmesh.evaluator import ShieldEvaluator

app = new_app("veroq-agentmesh", "Check the claims in a text.")


@app.command()
def check(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The text; - reads stdin.")] = "-",
    sources: Annotated[
        list[str] | None,
        typer.Option("--source", metavar="FILE", help="A document to check against. Repeats."),
    ] = None,
    question: Annotated[str | None, typer.Option(help="What the text answers.")] = None,
    model: Annotated[
        str,
        typer.Option(help="An entailment model's name or folder, or none; or the judge's model."),
    ] = DEFAULT_MODEL,
    revision: Annotated[str | None, typer.Option(help="The model's revision.")] = None,
    backend: Annotated[
        str | None, typer.Option(help="embedded, judge, hosted or self-hosted.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(help="The address of Shield or the judge.")
    ] = None,
    max_claims: Annotated[int, typer.Option(help="Claims that Shield checks a request.")] = 5,
    threshold: Annotated[float | None, typer.Option(help="The accuracy that passes.")] = None,
    allow_unverifiable: Annotated[
        bool, typer.Option("--allow-unverifiable", help="Let the threshold alone judge these.")
    ] = False,
    agent: Annotated[str, typer.Option(help="Who wrote the text, for the receipts.")] = "",
    run_id: Annotated[str | None, typer.Option(help="The run, for the receipts.")] = None,
    ledger: LedgerOption = None,
    key_file: KeyFileOption = None,
    witnesses: WitnessesOption = None,
    timestamp_authority: TimestampAuthorityOption = None,
    store_claims: Annotated[
        bool, typer.Option("--store-claims", help="Keep the claims' text in the receipts.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show each claim with its verdict and evidence.

    With --source the check runs on this machine. Without it, the text goes to hosted Shield under
    VEROQ_API_KEY. Exits 0 if the text passes, 1 if it fails, and 2 if it could not be checked.
    """
    if [file, *(sources or ())].count("-") > 1:
        raise InputError("standard input can be the text or one source, not both")
    documents = {path: read_text(path) for path in sources} if sources else None
    with ExitStack() as opened:
        signed = None
        if ledger:
            signed = opened.enter_context(
                open_ledger(
                    ledger, key_file, witnesses=witnesses, timestamp_authority=timestamp_authority
                )
            )
        evaluator = ShieldEvaluator(
            base_url=base_url,
            max_claims=max_claims,
            accuracy_threshold=threshold,
            allow_unverifiable=allow_unverifiable,
            backend=backend,
            model=None if model.lower() == "none" else model,
            revision=revision,
            ledger=signed,
            store_claims=store_claims,
        )
        report = opened.enter_context(evaluator).evaluate(
            read_text(file), agent, sources=documents, question=question, run_id=run_id
        )
    if as_json:
        print_json(report.to_dict())
    elif report.audit_entries:
        _show(report)
    if not report.audit_entries:
        raise CheckError(report.reason)
    raise typer.Exit(0 if report.passed else 1)


def _show(report: ShieldContentReport) -> None:
    for entry in report.audit_entries:
        print(f"{entry.verdict:<13} {printable(entry.claim_text)}")
        for quote in entry.evidence:
            print("   ", printable(f"{quote.source}: {quote.snippet}"))
        if entry.verdict != "contradicted" and entry.reason:
            print("    why:", entry.reason)
        if entry.correction and entry.correction not in (e.snippet for e in entry.evidence):
            print("    correction:", printable(entry.correction))
    for note in report.notes:
        print("note:", note)
    outcome = "PASSED" if report.passed else f"FAILED: {report.reason}"
    print(f"{outcome} (trust {report.trust_score:.2f})")


def main() -> None:
    run(app)
