import pytest

from shield_server import KEY, ShieldServer
from veroq_agentmesh import ShieldEvaluator


@pytest.fixture(autouse=True)
def shield(monkeypatch):
    """Every test's default address is a server of its own, so none can reach the real service."""
    with ShieldServer() as server:
        monkeypatch.setenv("VEROQ_BASE_URL", server.url)
        monkeypatch.delenv("VEROQ_API_KEY", raising=False)
        monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
        yield server


@pytest.fixture
def online(shield):
    with ShieldEvaluator(api_key=KEY, retries=0) as evaluator:
        yield evaluator
