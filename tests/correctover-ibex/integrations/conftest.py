import logging
import os
import socket

import pytest

# The frameworks read these when they are imported.
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TESTING="true",
    CREWAI_TRACING_ENABLED="false",
    LANGCHAIN_TRACING_V2="false",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="true",
    OTEL_SDK_DISABLED="true",
)


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """Refuse every connection, and fail the test even if a framework swallows the refusal."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("these tests use no network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    yield
    assert not attempts


@pytest.fixture
def printed(caplog, capfd):
    """A function that gives all that was logged or printed so far."""
    caplog.set_level(logging.DEBUG)
    return lambda: caplog.text + "".join(capfd.readouterr())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("COUNTERFOIL_REQUIRE_CREWAI"):
        report.outcome, report.longrepr = "failed", f"may not be skipped: {report.longrepr}"
    return report
