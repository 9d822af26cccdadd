"""Integrity: structured data that says that the call failed."""

from correctover_ibex._model.rule import Rule


def _error(name: str, summary: str) -> Rule:
    return Rule(f"integrity.{name}", summary, kind="error")


RULES = [
    REPORTED := _error("tool_error", "The tool raised, or its result is marked as an error."),
    ERROR_FIELD := _error("error_field", "The data has an error member that is filled in."),
    ERROR_LIST := _error("error_list", "The data lists errors, as GraphQL and JSON:API do."),
    UNSUCCESSFUL := _error("success_false", "The data says that the call did not succeed."),
    FAILED_STATUS := _error("failed_status", "The data gives the call a status of failure."),
    ERROR_CODE := _error("error_code", "The data carries an HTTP or vendor error code."),
    EXIT_CODE := _error("exit_code", "The data carries an exit code other than zero."),
]
