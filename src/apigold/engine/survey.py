"""The first half of a check and of an update: the schema, the goldens, and what the rules make of the two."""

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from apigold.config import Settings
from apigold.engine.delta import Delta
from apigold.errors import ApigoldError, UnreadableGoldenError
from apigold.files import text
from apigold.files.tree import Tree, shown
from apigold.sources.load import load_schema
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens
from apigold.workspace import Workspace

if TYPE_CHECKING:
    from apigold.engine.judge import Judgement
    from apigold.store.ledger import Ledger

Result = TypeVar("Result")

_MOST_NAMED = 60


class Request(NamedTuple):
    """`schema` stands in for the sources, and `only` keeps to some goldens."""

    staged: bool = False
    schema: Snapshot | None = None
    only: Callable[[str], bool] | None = None


class Survey(NamedTuple):
    """`delta` is against the project's own goldens. `judgement` is None where there was nothing to judge."""

    goldens: StoredGoldens
    delta: Delta
    judgement: "Judgement | None"
    ledger: "Ledger"
    has_base: bool
    notes: tuple[str, ...]


def survey(settings: Settings, workspace: Workspace, request: Request, updating: bool) -> Survey:
    tree = workspace.git_tree(None, "the index") if request.staged else workspace.disk
    goldens = _own_goldens(settings, workspace.disk if updating else tree)
    schema = request.schema or load_schema(
        settings.given_sources, tree, settings, workspace, lambda name: names.file_path(name) in goldens.digests
    )
    if isinstance(schema, StoredGoldens) and schema.folder.path == settings.goldens:
        raise ApigoldError(f"{shown(settings.goldens)}: the goldens cannot be their own source")
    base_goldens, base = None, None
    notes: tuple[str, ...] = ()
    if ref := settings.against or ("HEAD" if request.staged else None):
        from apigold.engine.baseline import load_baseline

        base_goldens, base, notes = load_baseline(ref, settings, workspace)

    def delta_from(old: Snapshot, only: Callable[[str], bool] | None, overwriting: bool = False) -> Delta:
        return Delta(old, schema, settings.aliases, settings.existing_only, only, overwriting)

    delta = judged = _with_hint(lambda: delta_from(goldens, request.only, updating and base is not None), workspace)
    if settings.existing_only:
        notes += _existing_only_notes(delta, settings, may_be_empty=base is not None and base is base_goldens)
    if base and (not isinstance(base, StoredGoldens) or base.digests != goldens.digests or (updating and delta.paths)):
        keeps_to_own = settings.existing_only and base is not base_goldens
        judged = delta_from(base, delta.old.digests.__contains__ if keeps_to_own else request.only)
    for path in delta.added:
        names.check_name(path)

    has_ledger = goldens.ledger_digests or (base_goldens and base_goldens.ledger_digests)
    is_news = judged.paths and judged.old.digests
    if not (is_news or has_ledger or schema.refused):
        return Survey(goldens, delta, None, {}, base is not None, notes)
    from apigold.engine.judge import judge
    from apigold.store import ledger

    own = ledger.read_ledger(goldens, mend_conflicts=updating)
    if base is None or base_goldens is None:
        released = ledger.merge(ledger.read_ledger(base_goldens), own) if base_goldens else own
        judgement = _with_hint(lambda: judge(judged, settings, released), workspace)
    else:
        is_same = base_goldens.ledger_digests == goldens.ledger_digests
        history = {owner: tuple(entry for entry in entries if entry.from_history) for owner, entries in own.items()}
        released = ledger.merge(own if is_same else ledger.read_ledger(base_goldens), history)
        judgement = judge(judged, settings, released, own)
    return Survey(goldens, delta, judgement, own, base is not None, notes)


def _own_goldens(settings: Settings, tree: Tree) -> StoredGoldens:
    if os.path.lexists(settings.goldens) and not os.path.isdir(settings.goldens):
        raise ApigoldError(f"{shown(settings.goldens)}: the goldens folder is no folder")
    return StoredGoldens(tree.folder(settings.goldens))


def _with_hint(read: Callable[[], Result], workspace: Workspace) -> Result:
    try:
        return read()
    except UnreadableGoldenError as error:
        if not workspace.top_level:
            raise
        raise ApigoldError(f"{error}. To write it again, run with `--update --against HEAD`") from error


def _existing_only_notes(delta: Delta, settings: Settings, may_be_empty: bool) -> tuple[str, ...]:
    own = delta.old
    matched = [path for path in own.digests if path in delta.new.digests]
    if not matched and not may_be_empty:
        hint = "; if they are named after another package, pass --alias GOLDEN_PREFIX=PACKAGE" * bool(own.digests)
        raise ApigoldError(f"{shown(settings.goldens)}: --existing-only, but no golden there matches the schema{hint}")
    used = {
        name
        for path in matched
        for name in re.findall(
            r"""type_name\s*:\s*["']\.([\w.]+)""", text.decode(own.snapshot.read(own.stored(path)[0]))
        )
    }

    def is_guarded(name: str) -> bool:
        has_golden = any(names.message_path(scope) in own.digests for scope in names.lineage(name))
        return has_golden or names.import_path(name) in own.digests or bool(own.file_declaring(name))

    left = sorted(name for name in used if not name.startswith("google.protobuf.") and not is_guarded(name))
    more = f", and {len(left) - _MOST_NAMED} more" * (len(left) > _MOST_NAMED)
    return (f"used by guarded messages, but with no golden: {', '.join(left[:_MOST_NAMED])}{more}",) * bool(left)
