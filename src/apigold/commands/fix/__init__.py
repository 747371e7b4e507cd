"""`apigold --fix` adds the missing `reserved` statements. It writes no file until all the edits have compiled."""

import contextlib
import os
import shutil
from collections.abc import Collection, Mapping
from dataclasses import replace

from apigold.base import intervals
from apigold.base.errors import ApigoldError
from apigold.base.text_tree import Node
from apigold.commands.check import check, checked
from apigold.commands.fix.insertion import with_statements
from apigold.engine.evaluation import Request, evaluate, own_goldens
from apigold.engine.outcome import Extra, Outcome
from apigold.engine.results import CheckResult
from apigold.files.tree import relative, shown
from apigold.loading.load import load_proto_files
from apigold.loading.proto_schema import ProtoSchema
from apigold.loading.seeds import load_edited
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.schema import proto_text


def fix(settings: Settings, workspace: Workspace, extras: Collection[Extra] = ()) -> Outcome:
    """Edit the .proto files and check the schema again. The report's `rewritten` lists the edited files."""
    refusal = "--fix edits .proto files on disk, and this source is something else"
    if any(source.startswith("git:") for source in settings.given_sources):
        raise ApigoldError(refusal)
    goldens = own_goldens(settings.store.goldens, workspace.disk)
    schema = load_proto_files(settings.given_sources, settings.schema, workspace, refusal, goldens.has_file)
    found = evaluate(settings, workspace, Request(schema=schema), updating=False)
    edited = _edited_sources(found, schema)
    if not edited:
        return checked(found, settings.store, workspace, extras)
    _verify(edited, schema)
    folders = {name: schema.layout.import_path.folder_of(name) for name in edited}
    paths = {folder.disk_path(name): edited[name] for name, folder in folders.items() if folder}
    _replace_all(paths)
    outcome = check(settings, workspace, Request(), extras)
    rewritten = tuple(sorted(relative(path, settings.project) for path in paths))
    return outcome._replace(report=replace(outcome.report, rewritten=rewritten))


def _edited_sources(found: CheckResult, schema: ProtoSchema) -> dict[str, bytes]:
    """Return the new content of each file that needs `reserved` statements, by import name."""
    wanted: dict[str, tuple[list[tuple[int, int]], list[str]]] = {}
    for decision in found.decisions:
        if (reservation := decision.change.reservation) and not decision.accepted:
            numbers, names = wanted.setdefault(reservation.owner, ([], []))
            numbers += reservation.numbers
            names += reservation.names
    by_file: dict[str, dict[str, list[str]]] = {}
    for name, (numbers, names) in wanted.items():
        if (owner := found.bases[0].schemas.new.type(name)) and not owner.imported:
            ranges = intervals.as_text(intervals.merged(numbers), proto_text.max_number(owner))
            statements = proto_text.reservations(owner.file, ranges, dict.fromkeys(names))
            by_file.setdefault(owner.file.name, {})[name] = statements
    folders = {name: schema.layout.import_path.folder_of(name) for name in by_file}
    return {name: with_statements(folder.read(name), by_file[name]) for name, folder in folders.items() if folder}


def _verify(edited: Mapping[str, bytes], schema: ProtoSchema) -> None:
    """Raise an error unless the edited files compile and differ only in what they reserve."""
    fixed = load_edited(schema, edited, on_error="keep")
    for error in fixed.failures.values():
        raise ApigoldError(f"--fix changed nothing, because the result would not compile: {error}")
    differing = [path for path, digest in fixed.digests.items() if schema.digests.get(path) != digest]
    schema.preload(path for path in differing if path in schema.digests)
    for path in differing:
        if path not in schema.digests or _unreserved(fixed.body(path)) != _unreserved(schema.body(path)):
            raise ApigoldError(f"--fix changed nothing, because it would have changed more than reservations in {path}")


def _unreserved(node: Node) -> Node:
    """Return a parsed golden without its reserved numbers and names."""
    return {
        key: [_unreserved(value) if isinstance(value, dict) else value for value in values]
        for key, values in node.items()
        if key not in ("reserved_range", "reserved_name")
    }


def _replace_all(contents: Mapping[str, bytes]) -> None:
    """Write every new file beside its original before replacing any, so that a full disk changes nothing."""
    drafts = {os.path.realpath(path): data for path, data in contents.items()}
    suffix = f".apigold-{os.getpid()}"
    try:
        for path, data in drafts.items():
            with open(path + suffix, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(path, path + suffix)
        for path in drafts:
            os.replace(path + suffix, path)
    except OSError as error:
        raise ApigoldError(f"{shown(path)}: cannot write: {error.strerror}. The file is as it was") from error
    finally:
        for path in drafts:
            with contextlib.suppress(OSError):
                os.remove(path + suffix)
