"""The three adapters' examples write one ledger, which is then verified, audited and shown.

It needs no API key, network or model. Its files go to ./quickstart-output, or to the folder named
on the command line, and a second run adds to the same ledger.
"""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import check_claims
import check_tool_calls
import record_an_eval
from counterfoil_core import SigningKey


def shell(line):
    print(f"\n$ {line}", flush=True)
    program, *arguments = line.split()
    subprocess.run([Path(sysconfig.get_path("scripts"), program), *arguments], check=True)


def main():
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "quickstart-output")
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    key = SigningKey.load_or_generate("signing.key")
    Path("signing.pub").write_text(f"{key.public_key}\n")

    record_an_eval.main()
    check_tool_calls.main()
    check_claims.main()

    shell("corrlog-inspect audit logs --receipts receipts.jsonl --key signing.pub")
    shell("counterfoil verify receipts.jsonl --key signing.pub")
    shell("counterfoil runs receipts.jsonl --key signing.pub")


if __name__ == "__main__":
    main()
