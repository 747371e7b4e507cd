"""The first half of a check and of an update: the schema, the goldens, and what the rules make of the two."""

import hashlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from apigold.config import Settings
from apigold.engine.baseline import Baseline, load_baseline
from apigold.engine.delta import Delta
from apigold.errors import ApigoldError, UnreadableGoldenError
from apigold.files.tree import Tree, shown
from apigold.full_names import lineage
from apigold.sources.load import load_schema
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens, types_named_in
from apigold.workspace import Workspace

if TYPE_CHECKING:
    from apigold.engine.judge import Judgement
    from apigold.ledger import Ledger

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
    ref = settings.against or ("HEAD" if request.staged else None)
    base = load_baseline(ref, schema, settings, workspace) if ref else Baseline()

    def delta_from(old: Snapshot, only: Callable[[str], bool] | None, overwriting: bool = False) -> Delta:
        return Delta(old, schema, settings.aliases, settings.existing_only, only, overwriting)

    has_base, base_is_stored = base.schema is not None, isinstance(base.schema, StoredGoldens)
    delta = judged = _with_hint(lambda: delta_from(goldens, request.only, updating and has_base), workspace)
    notes = base.notes + (_existing_only_notes(delta, settings, base_is_stored) if settings.existing_only else ())
    # An update overwrites goldens that it cannot read, so its own delta cannot stand in for the base's.
    if base.schema and (not base_is_stored or base.schema.digests != goldens.digests or (updating and delta.paths)):
        keeps_to_own = settings.existing_only and not base_is_stored
        judged = delta_from(base.schema, delta.old.digests.__contains__ if keeps_to_own else request.only)
    for path in delta.added:
        names.check_name(path)

    ledgers = [stored.ledger_digests for stored in (goldens, base.goldens) if stored]
    if not (judged.paths and judged.old.digests) and not schema.refused:
        # With no change, only the ledger can have something to say; that it has not is worth remembering.
        state = _fingerprint(schema, ledgers, settings) if any(ledgers) and not updating and not judged.paths else None
        if not any(ledgers) or (state and workspace.cache.load(("quiet", settings.goldens)) == state):
            return Survey(goldens, delta, None, {}, has_base, notes)
    else:
        state = None
    own, judgement = _with_hint(lambda: _judged(judged, goldens, base, settings, updating), workspace)
    if state and not judgement.rulings and ledgers[0] == ledgers[-1]:
        workspace.cache.save(("quiet", settings.goldens), state)
    return Survey(goldens, delta, judgement, own, has_base, notes)


def _judged(
    delta: Delta, goldens: StoredGoldens, base: Baseline, settings: Settings, updating: bool
) -> tuple["Ledger", "Judgement"]:
    """The project's own ledger, and the judgement."""
    from apigold.engine.judge import judge
    from apigold.ledger import merge
    from apigold.store.ledger_files import read_ledger

    own = read_ledger(goldens, mend_conflicts=updating)
    released = (
        read_ledger(base.goldens) if base.goldens and base.goldens.ledger_digests != goldens.ledger_digests else own
    )
    return own, judge(delta, settings, released, own) if base.schema else judge(delta, settings, merge(released, own))


def _fingerprint(schema: Snapshot, ledgers: list[dict[str, str]], settings: Settings) -> bytes:
    return hashlib.sha256(ascii((settings, ledgers)).encode() + "".join(schema.digests.values()).encode()).digest()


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
    used = {name for path in matched for name in types_named_in(own.snapshot.read(own.stored(path)[0]))}

    def is_guarded(name: str) -> bool:
        has_golden = any(names.message_path(scope) in own.digests for scope in lineage(name))
        return has_golden or names.import_path(name) in own.digests or bool(own.file_declaring(name))

    left = sorted(name for name in used if not name.startswith("google.protobuf.") and not is_guarded(name))
    more = f", and {len(left) - _MOST_NAMED} more" * (len(left) > _MOST_NAMED)
    return (f"used by guarded messages, but with no golden: {', '.join(left[:_MOST_NAMED])}{more}",) * bool(left)
