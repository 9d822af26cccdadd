"""The key, the ledger and the policy that `setup` makes. It never changes or removes them."""

from importlib.resources import files
from pathlib import Path

from correctover_ibex._policy.config import CorrectoverIbexConfig
from counterfoil_core import Entry, Ledger, SigningKey, load_signer


class OwnFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.key, self.public_key = folder / "signing.key", folder / "signing.pub"
        self.policy, self.ledger = folder / "policy.toml", folder / "receipts.jsonl"

    def options(self) -> list[str]:
        named = {"--policy": self.policy, "--ledger": self.ledger, "--key-file": self.key}
        return [word for option, path in named.items() for word in (option, str(path))]

    def missing(self) -> list[Path]:
        paths = (self.key, self.public_key, self.policy, self.ledger)
        return [path for path in paths if not path.exists()]

    def make(self) -> None:
        """Make what is missing. Raises if what is there would have every call denied."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not self.policy.exists():
            self.policy.write_bytes(files(__package__).joinpath("policy.toml").read_bytes())
        CorrectoverIbexConfig.from_toml(self.policy)
        if not self.key.exists() and not self.ledger.exists():
            SigningKey.generate().save(self.key)
            self.public_key.unlink(missing_ok=True)
        public_key = load_signer(self.key).public_key
        if not self.public_key.exists():
            self.public_key.write_text(f"{public_key}\n")

    def record(self, summary: str) -> None:
        """Put the start or the end of guarding in the ledger, where it explains a gap."""
        metadata = {"source": "correctover-ibex", "step": "bookkeeping", "summary": summary}
        with Ledger(self.ledger, load_signer(self.key)) as ledger:
            ledger.append(Entry.action(agent="correctover-ibex", type="setup", metadata=metadata))
