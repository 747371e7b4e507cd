"""`apigold diff`: judge any source against any other."""

import os
from collections.abc import Collection

from apigold.config import Settings
from apigold.engine.check import outcome_of
from apigold.engine.delta import Delta
from apigold.errors import ApigoldError
from apigold.files.tree import shown
from apigold.outcome import Extra, Outcome
from apigold.sources.load import load_schema
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens
from apigold.workspace import Workspace


def diff(settings: Settings, workspace: Workspace, extras: Collection[Extra] = ()) -> Outcome:
    """The two sides are `settings.given_sources`."""
    sources = settings.given_sources
    if sources == ("-", "-"):
        raise ApigoldError("only one side can be read from standard input")
    # A lone file goes second, so that it can take the import name that it has on the other side.
    first, second = sorted((0, 1), key=lambda index: sources[index].endswith(".proto"))
    loaded = {first: load_schema([sources[first]], workspace.disk, settings, workspace)}
    known = loaded[first].digests if sources[second].endswith(".proto") else {}
    loaded[second] = load_schema(
        [sources[second]], workspace.disk, settings, workspace, lambda n: names.file_path(n) in known
    )
    old, new = loaded[0], loaded[1]
    delta = Delta(old, new, settings.aliases, settings.existing_only)
    if settings.existing_only and delta.old.digests.keys().isdisjoint(delta.new.digests):
        raise ApigoldError("--existing-only, but no golden matches the schema")
    judgement = None
    if delta.paths or new.refused or _has_ledger(old):
        from apigold.engine.judge import Branch, judge
        from apigold.store.ledger_files import read_ledger

        before, after = (read_ledger(side) if isinstance(side, StoredGoldens) else {} for side in (old, new))
        judgement = judge(delta, settings, before, Branch(after, {}))
    labels = tuple(shown(source) if os.path.isabs(source) else source for source in sources)
    return outcome_of("diff", judgement, workspace, extras)._replace(compared=labels)


def _has_ledger(side: Snapshot) -> bool:
    return isinstance(side, StoredGoldens) and bool(side.ledger_digests)
