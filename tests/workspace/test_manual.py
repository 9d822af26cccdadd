"""The manual and the examples do what they say."""

import re
import subprocess
import sys

import pytest

from correctover_ibex import CorrectoverIbexConfig
from counterfoil_core import verify_ledger
from places import ROOT

PAGES = sorted(
    str(page.relative_to(ROOT))
    for pattern in ("*.md", "docs/*.md", "conformance/*.md", "packages/*/README.md")
    for page in ROOT.glob(pattern)
)
RELEASE = "95aaee8511384bb3b9b2f04bce1e5c1b58312423"
RELEASED_PAGES = [
    "README.md",
    "docs/claim-checks.md",
    "docs/durability.md",
    "docs/evals.md",
    "docs/integrations.md",
    "docs/ledger.md",
    "docs/tool-checks.md",
    "packages/core/README.md",
    "packages/correctover-ibex/README.md",
    "packages/veroq-agentmesh/README.md",
]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def snippets(text, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def python(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(text_of(page))])
def test_the_snippets_of_a_page_run_as_one_script(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(snippets(text_of(page))), encoding="utf-8")
    python("page.py", cwd=tmp_path)


@pytest.mark.parametrize("page", RELEASED_PAGES)
def test_the_snippets_of_the_released_manual_still_run(page, tmp_path, require):
    shown = subprocess.run(["git", "show", f"{RELEASE}:{page}"], cwd=ROOT, capture_output=True)
    require(shown.returncode == 0, "this checkout lacks the released commit")
    script = "\n".join(snippets(shown.stdout.decode()))
    assert script
    (tmp_path / "page.py").write_text(script, encoding="utf-8")
    python("page.py", cwd=tmp_path)


def test_the_example_policy_loads(tmp_path):
    [policy] = snippets(text_of("docs/policy.md"), "toml")
    (tmp_path / "policy.toml").write_text(policy, encoding="utf-8")
    assert CorrectoverIbexConfig.from_toml(tmp_path / "policy.toml").tools


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", text_of(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [p for p in PAGES if p.startswith("docs") and f"({p})" not in text_of("README.md")] == []


def test_the_quick_start_writes_one_ledger_from_all_adapters_as_the_readme_shows(tmp_path):
    said = python(ROOT / "examples" / "quickstart.py", cwd=tmp_path)
    assert snippets(text_of("README.md"), "text")[0] in said

    folder, failed = tmp_path / "quickstart-output", []

    def keep(_, record):
        if record["kind"] != "action":
            failed.append(record["metadata"]["source"])

    result = verify_ledger(folder / "receipts.jsonl", str(folder / "signing.pub"), on_record=keep)
    assert result.ok and result.covered == result.records
    assert failed == ["inspect_ai", "correctover-ibex", "veroq-agentmesh"]


def test_the_conformance_vectors_pass(tmp_path):
    said = python(ROOT / "conformance" / "run.py", cwd=tmp_path)
    assert re.fullmatch(r"[1-9]\d+ passed, 0 failed\n", said)
