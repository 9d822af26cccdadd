"""Files with one JSON value a line, such as ledgers."""

import json
from pathlib import Path

from counterfoil_core import verify_ledger


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def values_in(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line]


def verified_records(location, key):
    found = []
    result = verify_ledger(location, key, on_record=lambda _, record: found.append(record))
    assert result.ok, result.faults
    return found
