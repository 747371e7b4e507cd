"""Replays every witness on the runtimes, and rewrites the record that the tests and the manual use."""

import tempfile
from pathlib import Path

from oracle.runtimes import programs, record
from oracle.runtimes.replay import replay
from oracle.runtimes.witnesses import proofs

with tempfile.TemporaryDirectory() as scratch:
    found = proofs(Path(scratch))
    readings = replay(found, Path(scratch))
rows = []
for proof in found:
    witness = proof.finding.witness
    stated = {name: getattr(witness, name) for name in ("encoding", "written", "data", "read")}
    rows.append({"key": proof.key, **stated, **readings[proof.key]})
record.save({runtime: programs.version(runtime) for runtime in record.RUNTIMES}, rows)
print(f"Recorded {sum(map(len, readings.values()))} readings of {len(rows)} witnesses in {record.RECORD.name}")
