"""Runs apigold and buf's WIRE_JSON rules on two descriptor sets, and settles each data verdict on the real schemas.

Usage: versus_buf.py OLD.binpb NEW.binpb
"""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from google.protobuf import descriptor_pb2, json_format, text_format
from google.protobuf.message import DecodeError

import apigold
from apigold.compiler.positions import types_in

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
import round_trip

TRIPS = 200


def witness_holds(witness, old, new, other_names):
    """Whether the whole, real schemas write these bytes, and read them as the witness says."""
    writer, reader = (old, new) if witness.direction == "backward" else (new, old)
    try:
        got = reader(witness.type)()
    except KeyError:  # The message was renamed.
        got = reader(renamed(witness.type, other_names))()
    try:
        if witness.encoding == "wire":
            data = bytes.fromhex(witness.data)
            assert writer(witness.type).FromString(data).SerializeToString() == data
            got.ParseFromString(data)
            got.DiscardUnknownFields()
        else:
            sent = text_format.Parse(witness.written, writer(witness.type)())
            assert json.loads(json_format.MessageToJson(sent)) == json.loads(witness.data)
            json_format.Parse(witness.data, got, ignore_unknown_fields=True)
    except (DecodeError, json_format.ParseError):
        return witness.read.startswith("parse error")
    return got == text_format.Parse(witness.read, type(got)())


def renamed(name, other_names):
    """A type's name on the other side, where it or a message around it has another."""
    scope = name
    while scope and scope not in other_names:
        scope = scope.rpartition(".")[0]
    return other_names[scope] + name.removeprefix(scope)


def survives(name, old, new):
    chance = random.Random(name)
    try:
        for writer, reader in ((old(name), new(name)), (new(name), old(name))) * TRIPS:
            round_trip.fill(message := writer(), reader.DESCRIPTOR, chance)
            for encoding in ("wire", "json"):
                round_trip.send(message, reader, encoding)
    except round_trip.DamageError as damage:
        return f"damaged: {damage}"[:120]
    return "survives"


def main(old_path, new_path):
    sets = [descriptor_pb2.FileDescriptorSet.FromString(Path(path).read_bytes()).file for path in (old_path, new_path)]
    old, new = map(round_trip.classes_of, sets)
    files = {file.name: file for file in sets[1]}
    everything = apigold.diff(old_path, new_path).findings
    findings = [finding for finding in everything if finding.level in ("wire", "json")]
    new_names = {finding.former: finding.symbol for finding in everything if finding.former}
    other_names = new_names | {name: former for former, name in new_names.items()}
    config = json.dumps({"version": "v2", "breaking": {"use": ["WIRE_JSON"]}})
    command = [Path(sys.executable).parent / "buf", "breaking", new_path, "--against", old_path, "--config", config]
    output = subprocess.run([*command, "--error-format", "json"], capture_output=True, text=True).stdout
    verdicts, flagged = Counter(), set()
    for annotation in map(json.loads, output.splitlines()):
        named = re.search(r'(?i)(?:message|enum) "([\w.]+)"', annotation["message"])
        types = dict(types_in(files[annotation["path"]])) if named else {}
        owners = [name for name in types if f".{name}".endswith(f".{named[1]}")]
        flagged.update(owners)
        if any(finding.symbol.rpartition(".")[0] in owners for finding in findings):
            verdict = "apigold breaks this type too"
        elif owners and isinstance(types[owners[0]], descriptor_pb2.DescriptorProto):
            verdict = survives(owners[0], old, new)
        else:
            verdict = "not about a message's data"
        verdicts["buf", annotation["type"], verdict] += 1
    for finding in findings:
        alone = "both" if finding.symbol.rpartition(".")[0] in flagged else "apigold alone"
        if finding.witness is None:
            verdict = ""
        elif finding.witness.read.startswith("validation error"):
            verdict = "the witness is for a server to refuse, and is not replayed"
        else:
            verdict = f"witness holds: {witness_holds(finding.witness, old, new, other_names)}"
        verdicts[alone, finding.rule, verdict] += 1
    for (who, rule, verdict), count in sorted(verdicts.items()):
        print(f"{count:>5}  {who:<14}{rule:<46}{verdict}")


if __name__ == "__main__":
    main(*sys.argv[1:])
