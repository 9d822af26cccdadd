"""Calls that the rules were not developed on: `uv run benchmarks/trial_tool_calls.py`.

Real programs and library functions run on a grid of good and bad arguments, in a scratch folder.
The exit code or the exception is the label, and the verifier sees neither. Once a rule is changed
for one of these calls, they measure nothing, so this prints totals and no call.
"""

import ast
import base64
import datetime
import decimal
import fractions
import gzip
import ipaddress
import json
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

from accuracy_tool_calls import share

FILES = {
    "notes.txt": b"alpha 1\nbeta 2\ngamma 3\n",
    "order.json": b'{"id": 7, "total": 30}\n',
    "job.py": b"print(6 * 7)\n",
    "main.c": b"int main(void) { return 0; }\n",
    "shop.toml": b'name = "shop"\n',
    "notes.gz": gzip.compress(b"alpha 1\n", mtime=0),
}
OPERANDS = [*FILES, "absent.txt", "folder", "--no-such-option"]
# Each only reads what it is given, or writes beside it.
COMMANDS = """
awk -f|b2sum|base32|base64|basename|bash -n|bzip2 -t|cksum|cmp notes.txt|cut -c1-4|date -r|du|expand
fmt|fold|g++ -fsyntax-only|gcc -fsyntax-only|git hash-object|git log|gzip -t|head -n 1|iconv -f utf8
java|javac|jq .|ls -l|make -n -f|md5sum|md5sum -c|nl|nm|node --check|objdump -f|od -c
openssl x509 -in
openssl sha256|paste|perl -c|pr -t|python3|python3 -m json.tool|python3 -m py_compile|readelf -h
python3 -m zipfile -l|realpath -e|sed -f|sha256sum|size|sort -c|sort|stat
strings
tar -tf|tsort|uniq|unzip -l|wc -l|xz -t|zcat
"""
VALUES = ["42", "2027-01-02", "2027-13-40", "10.0.0.1", "1/0", "[1, 2", "<a/>", "a = 1", "aGk="]
VALUES += ["12345678123456781234567812345678", *OPERANDS[:2], "absent.txt", "folder"]
FUNCTIONS = {
    "parse_integer": int,
    "parse_date": datetime.date.fromisoformat,
    "parse_address": ipaddress.ip_address,
    "parse_fraction": fractions.Fraction,
    "parse_amount": decimal.Decimal,
    "parse_json": json.loads,
    "parse_literal": ast.literal_eval,
    "parse_toml": tomllib.loads,
    "parse_uuid": uuid.UUID,
    "parse_xml": lambda text: ElementTree.fromstring(text).tag,
    "check_pattern": lambda text: re.compile(text).pattern,
    "decode_base64": lambda text: base64.b64decode(text, validate=True).decode(),
    "read_text": lambda path: Path(path).read_text(),
    "list_folder": os.listdir,
    "list_archive": lambda path: zipfile.ZipFile(path).namelist(),
    "get_size": os.path.getsize,
}


def row(failed: bool, tool: str, arguments: dict, output: str) -> dict:
    return {"failed": failed, "tool_name": tool, "tool_input": arguments, "tool_output": output}


def commands(folder: str) -> Iterator[dict]:
    env = {"PATH": os.environ["PATH"], "HOME": folder, "LANG": "C.UTF-8"}
    for command in re.split(r"[|\n]", COMMANDS.strip()):
        for operand in OPERANDS if shutil.which(command.split()[0]) else ():
            done = subprocess.run(
                [*command.split(), operand], input=b"", capture_output=True, env=env, timeout=120
            )
            output = (done.stdout + done.stderr).decode("utf-8", "replace")
            yield row(done.returncode != 0, "bash", {"command": f"{command} {operand}"}, output)


def functions(wording: str) -> Iterator[dict]:
    for name, function in FUNCTIONS.items():
        for value in VALUES:
            try:
                failed, output = False, str(function(value))
            except Exception as error:
                failed, output = True, wording.format(type(error).__name__, error)
            yield row(failed, name, {"value": value}, output)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("folder").mkdir()
        for name, content in FILES.items():
            Path(name).write_bytes(content)
        trials = {
            "Python functions that return `Type: message`": list(functions("{0}: {1}")),
            "The same, returning only the message": list(functions("{1}")),
            "Shell commands": list(commands(folder)),
        }
    print("| Calls | Good calls stopped | Failures caught |\n|---|---|---|")
    for name, rows in trials.items():
        good, failed = ([r for r in rows if r["failed"] == label] for label in (False, True))
        print(f"| {name} | {share(good)} | {share(failed)} |")


if __name__ == "__main__":
    main()
