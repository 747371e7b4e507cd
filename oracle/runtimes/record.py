"""The record of what each runtime read, which lets the tests and the manual do without the runtimes."""

import json
import re
from pathlib import Path
from typing import Any

RECORD = Path(__file__).resolve().parents[2] / "tests/runtimes.jsonl"
RUNTIMES = {"go": "Go", "cpp": "C++", "java": "Java", "rust": "prost"}
REJECTED = "rejected"

Row = dict[str, Any]


def load() -> tuple[dict[str, str], dict[str, Row]]:
    """Return the runtimes' versions, and a row for each witness by its key."""
    header, *rows = map(json.loads, RECORD.read_text(encoding="utf-8").splitlines())
    return header["versions"], {row["key"]: row for row in rows}


def save(versions: dict[str, str], rows: list[Row]) -> None:
    lines = [{"made by": "make test-runtimes", "versions": versions}, *sorted(rows, key=lambda row: row["key"])]
    RECORD.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8", newline="\n")


def agrees(reading: str, written: str, read: str) -> bool:
    """Return whether a runtime's reading is the one that a witness states in `read`."""
    if read.startswith("parse error") or read.endswith("has no such path"):
        return reading == REJECTED
    if read.startswith("validation error"):  # A validator refuses the message after the runtime has read it whole.
        read = written
    read = re.sub(r'(?<= )value: (0|"") (?=})', "", read)  # A witness spells out the zero in a map entry.
    (text, _, default), (stated, _, defaults) = reading.partition("#"), read.partition("#")
    return text.strip() == stated.strip() and (not default or f"{default}," in f"{defaults},")
