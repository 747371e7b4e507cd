"""Describes how the sources in a commit differ from today's, for judging against that commit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from apigold.layout.modules import Layout
from apigold.loading.proto_schema import ProtoSchema
from apigold.store.snapshot import Snapshot


class SourceDifferences(NamedTuple):
    # The digests of the commit's goldens, by path, without those of the .proto files that are the same today.
    goldens: Mapping[str, str]
    # The errors of the commit's files that do not compile.
    failures: Sequence[str] = ()
    # The path that the commit has for each file that has since left its import root, by import name.
    former_paths: Mapping[str, str] = {}


def differences(past: Snapshot, today: Snapshot) -> SourceDifferences:
    """Compare a schema that was loaded from a commit with `today`, the schema that seeded it."""
    if not (isinstance(past, ProtoSchema) and isinstance(today, ProtoSchema)):
        return SourceDifferences(past.digests)
    compiled = [dump for name, dump in past.dumps.items() if dump is not today.dumps.get(name)]
    goldens = {path: digest for dump in compiled for path, digest in dump.goldens.items()}
    return SourceDifferences(goldens, list(past.failures.values()), _former_paths(past.layout, today.layout))


def _former_paths(then: Layout, now: Layout) -> dict[str, str]:
    if len(then.source_roots) == 1:
        return {}
    roots = {name: (then.import_path.folder_of(name), now.import_path.folder_of(name)) for name in then.digests}
    return {
        name: old.disk_path(name) for name, (old, new) in roots.items() if old and not (new and new.path == old.path)
    }
