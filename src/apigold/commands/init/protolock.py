"""protolock's `proto.lock`: the numbers that it remembers and the sources have lost."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from apigold.base.full_names import lineage, parent_of, qualified
from apigold.engine.golden_diff import Scope, diff_goldens
from apigold.engine.golden_view import views_of
from apigold.files.documents import laid_out_as, read_json
from apigold.files.tree import Tree
from apigold.ledger.entries import Ledger, Retired, in_order
from apigold.schema.index import Schema
from apigold.schema.model import Message
from apigold.sources.layout import roots
from apigold.store import names
from apigold.store.snapshot import Snapshot


def locked_numbers(tree: Tree, folder: str) -> dict[str, list[Retired]]:
    """What every proto.lock below the folder holds, by the full name of the message or enum."""
    found: dict[str, list[Retired]] = {}
    for name in sorted(tree.folder(folder).listing("proto.lock", "ignored")):
        if posixpath.basename(name) != "proto.lock" or roots.is_vendored(name):
            continue
        path = os.path.join(folder, name)
        with laid_out_as("a proto.lock", tree.label(path)):
            for definition in read_json(tree, path).get("definitions") or ():
                file = definition["def"]
                for owner, numbers in _in_scope(file, (file.get("package") or {}).get("name", "")):
                    found.setdefault(owner, []).extend(numbers)
    return found


def lost_numbers(locked: Mapping[str, Sequence[Retired]], snapshot: Snapshot) -> Ledger:
    """A type that is gone counts too, as long as its package is this schema's."""
    views = views_of(diff_goldens(snapshot, snapshot, Scope()))
    schema = Schema(*views)
    snapshot.preload(path for owner in locked if (path := names.message_path(owner)) in snapshot.digests)
    lost = {}
    for owner, numbers in locked.items():
        declared = schema.type(owner)
        if declared is None and not any(snapshot.files_in(scope) for scope in lineage(parent_of(owner))):
            continue
        if declared and declared.imported:
            continue
        live = set()
        if declared:
            live = {member.number for member in (declared.fields if isinstance(declared, Message) else declared.values)}
        if retired := {entry.number: entry for entry in numbers if entry.number not in live}:
            lost[owner] = in_order(retired.values())
    return lost


def _in_scope(scope: Mapping[str, Any], name: str) -> Iterator[tuple[str, list[Retired]]]:
    for enum in scope.get("enums") or ():
        # protolock leaves a zero out.
        values = [(value.get("integer", 0), value["name"]) for value in enum.get("enum_fields") or ()]
        yield qualified(name, enum["name"]), [Retired(int(n), str(value), "", from_history=True) for n, value in values]
    for message in scope.get("messages") or ():
        fields = [(field, "repeated " if field.get("is_repeated") else "", "") for field in message.get("fields") or ()]
        fields += [(entry["field"], f"map<{entry['key_type']}, ", ">") for entry in message.get("maps") or ()]
        full_name = qualified(name, message["name"])
        yield (
            full_name,
            [
                Retired(int(field["id"]), str(field["name"]), before + field["type"] + after, from_history=True)
                for field, before, after in fields
            ],
        )
        yield from _in_scope(message, full_name)
