"""Where the repository and the installed commands are."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASED = ROOT / "tests" / "workspace" / "released"


def installed(command):
    return Path(sys.executable).with_name(command)
