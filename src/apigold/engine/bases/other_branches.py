"""Lets the rules look up the numbers and names that other branches and releases use. Goldens are read on demand."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from apigold.base.errors import UnreadableGoldenError
from apigold.compare.numbering import Members
from apigold.compare.pair import OtherBranch
from apigold.engine.aliases import NamedGoldens
from apigold.engine.bases.baseline import Baseline, Tip, goldens_at
from apigold.engine.golden_view import GoldenView
from apigold.ledger.entries import Entry, Ledger, Retired, last_retired, union
from apigold.project.workspace import Workspace
from apigold.schema.index import Schema
from apigold.store import names
from apigold.store.ledger_files import read_ledger
from apigold.store.snapshot import Snapshot


def other_branch(tip: Tip, today: NamedGoldens) -> OtherBranch:
    @cache
    def schemas() -> list[Schema]:
        return [_schema_of_commit(snapshot, today) for snapshot in (tip.goldens(), tip.sources()) if snapshot]

    def members(full_name: str, with_extensions: bool) -> Iterator[Members]:
        for schema in schemas():
            # Skip a damaged golden of the other branch. That branch's sources are looked at next.
            with suppress(UnreadableGoldenError):
                if (declared := schema.type(full_name)) and not declared.imported:
                    yield Members(declared, schema.extensions(declared) if with_extensions else ())

    @cache
    def ledger() -> Ledger:
        return read_ledger(tip.goldens(), mend_conflicts=True)

    return OtherBranch(
        tip.name,
        cache(lambda name, with_extensions: list(members(name, with_extensions))),
        lambda name: last_retired(ledger().get(name, ())),
    )


def _schema_of_commit(snapshot: Snapshot, today: NamedGoldens) -> Schema:
    """Return another commit's schema for lookups. Goldens that equal today's are not read from that commit."""
    differing = {path: [path] for path, digest in snapshot.digests.items() if today.digests.get(path) != digest}
    differing = {
        path: copies
        for path, copies in differing.items()
        if not path.startswith(names.FILES) or not snapshot.is_foreign(path)
    }
    return Schema(GoldenView(NamedGoldens(snapshot, snapshot.digests), differing, today))


def released_retirements(
    own: Ledger, bases: Sequence[Baseline], folder: str, today: NamedGoldens, workspace: Workspace
) -> Ledger:
    """Return the retired fields and enum values in `own` that a release tag or another branch has, or once had."""
    releases = workspace.refs.releases_since(base.commit for base in bases)
    commits = [ref.commit for ref in releases] + [tip.commit for base in bases for tip in base.tips]
    found: dict[str, tuple[Entry, ...]] = {}
    for goldens in goldens_at(commits, folder, workspace):
        schema, ledger = _schema_of_commit(goldens, today), read_ledger(goldens, mend_conflicts=True, spares=own)
        for owner, entries in own.items():
            known = [
                entry for entry in entries if isinstance(entry, Retired) and _has_had(schema, ledger, owner, entry)
            ]
            found[owner] = union(found.get(owner, ()), known)
    return found


def _has_had(schema: Schema, ledger: Ledger, owner: str, retired: Retired) -> bool:
    if retired in ledger.get(owner, ()):
        return True
    with suppress(UnreadableGoldenError):
        if (declared := schema.type(owner)) and (holder := Members(declared).holder_of(retired.number)):
            return holder.name == retired.name
    return False
