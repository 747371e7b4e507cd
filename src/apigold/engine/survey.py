"""The first half of a check and of an update: the schema, the goldens, and what the rules make of the two."""

import hashlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from apigold.config import CONFIG_NAME, Settings
from apigold.engine.baseline import Baseline, load_baseline, mainline_goldens
from apigold.engine.delta import Delta
from apigold.engine.notes import unguarded_types
from apigold.errors import ApigoldError, UnreadableGoldenError
from apigold.files.tree import Tree, shown
from apigold.full_names import lineage
from apigold.sources.load import load_schema
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens
from apigold.workspace import Workspace

if TYPE_CHECKING:
    from apigold.engine.judge import Judgement
    from apigold.ledger import Ledger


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
    schema = request.schema or _own_schema(goldens, tree, settings, workspace)
    ref = settings.against or (workspace.repository.base_of_commit() if request.staged else None)
    base = load_baseline(ref, schema, tree, settings, workspace) if ref else Baseline()
    surveyor = _Surveyor(goldens, schema, settings, workspace, request, updating)
    try:
        return surveyor.against(base)
    except UnreadableGoldenError as error:
        if ref and error.holder is base.schema:
            return surveyor.against(load_baseline(ref, schema, tree, settings, workspace, damage=str(error)))
        if error.holder is not goldens or not workspace.top_level:
            raise
        hint = "If it is whole on disk, `git add` it. " if request.staged and not updating else ""
        ref = ref or workspace.repository.base_of_commit()
        raise ApigoldError(f"{error}. {hint}To write it again, run with `--update --against {ref}`") from error


class _Surveyor(NamedTuple):
    goldens: StoredGoldens
    schema: Snapshot
    settings: Settings
    workspace: Workspace
    request: Request
    updating: bool

    def against(self, base: Baseline) -> Survey:
        has_base = base.schema is not None
        delta = self._delta(self.goldens, self.request.only, overwriting=self.updating and has_base)
        for path in delta.added:
            names.check_name(path)
        notes = base.notes
        if self.settings.existing_only:
            notes += unguarded_types(delta, self.settings, may_be_empty=isinstance(base.schema, StoredGoldens))
        ledger, judgement = self._judged_if_need_be(self._delta_from_base(base, delta), base)
        return Survey(self.goldens, delta, judgement, ledger, has_base, notes)

    def _delta(
        self, old: Snapshot, only: Callable[[str], bool] | None, overwriting: bool = False, as_part: bool = False
    ) -> Delta:
        return Delta(old, self.schema, self.settings.aliases, self.settings.existing_only, only, overwriting, as_part)

    def _delta_from_base(self, base: Baseline, own: Delta) -> Delta:
        if base.schema is None:
            return own
        if not isinstance(base.schema, StoredGoldens):
            return self._delta(
                base.schema, own.old.digests.__contains__ if self.settings.existing_only else self.request.only
            )
        if base.is_shared:
            return self._delta(base.schema, self.request.only, as_part=True)
        # An update passes over goldens that it cannot read, which a judgement must not.
        is_same = base.schema.digests == self.goldens.digests and not (self.updating and own.paths)
        return own if is_same else self._delta(base.schema, self.request.only)

    def _judged_if_need_be(self, delta: Delta, base: Baseline) -> tuple["Ledger", "Judgement | None"]:
        ledgers = [stored.ledger_digests for stored in (self.goldens, base.goldens) if stored]
        has_news = bool(delta.paths and delta.old.digests) or bool(self.schema.refused)
        if not has_news and not any(ledgers):
            return {}, None
        if delta.paths or has_news or self.updating or ledgers[0] != ledgers[-1]:
            return self._judged(delta, base)
        # With no change only the ledger can have something to say, and that it has not is worth remembering.
        state = hashlib.sha256(f"{self.settings!a}{ledgers!a}{''.join(self.schema.digests.values())}".encode()).digest()
        key, cache = ("quiet ledger", self.settings.goldens), self.workspace.cache
        if cache.load(key) == state:
            return {}, None
        ledger, judgement = self._judged(delta, base)
        if not judgement.rulings:
            cache.save(key, state)
        return ledger, judgement

    def _judged(self, delta: Delta, base: Baseline) -> tuple["Ledger", "Judgement"]:
        """The project's own ledger, and the judgement."""
        from apigold.engine.judge import Branch, judge
        from apigold.ledger import added_in, last_retired, merge
        from apigold.store.ledger_files import read_ledger

        released = own = read_ledger(self.goldens, mend_conflicts=self.updating)
        if base.goldens and base.goldens.ledger_digests != self.goldens.ledger_digests:
            released = read_ledger(base.goldens, mend_conflicts=True, spares=own)
        if base.is_shared:
            released = {owner: entries for owner, entries in released.items() if owner in own or self._declares(owner)}
        if base.schema is None:
            return own, judge(delta, self.settings, merge(released, own))
        has_retired = any(map(last_retired, added_in(own, released).values()))
        mainlines = mainline_goldens(self.settings, self.workspace) if has_retired else []
        branch = Branch(own, merge(*(read_ledger(stored, mend_conflicts=True, spares=own) for stored in mainlines)))
        return own, judge(delta, self.settings, released, branch)

    def _declares(self, owner: str) -> bool:
        return any(map(self.schema.file_declaring, lineage(owner)))


def _own_goldens(settings: Settings, tree: Tree) -> StoredGoldens:
    if os.path.lexists(settings.goldens) and not os.path.isdir(settings.goldens):
        raise ApigoldError(f"{shown(settings.goldens)}: the goldens folder is no folder")
    return StoredGoldens(tree.folder(settings.goldens))


def _own_schema(goldens: StoredGoldens, tree: Tree, settings: Settings, workspace: Workspace) -> Snapshot:
    if not (settings.config_file or settings.given_sources or settings.sources or goldens.digests):
        # A second set of goldens at the top level would know nothing of that project's ledger.
        for name in sorted(tree.folder(settings.project).listing(CONFIG_NAME, "ignored")):
            path = shown(os.path.join(settings.project, name))
            raise ApigoldError(f"no config here, but there is {path}; run in its folder, or pass --config {path}")
    schema = load_schema(
        settings.given_sources, tree, settings, workspace, lambda name: names.file_path(name) in goldens.digests
    )
    if isinstance(schema, StoredGoldens) and schema.folder.path == settings.goldens:
        raise ApigoldError(f"{shown(settings.goldens)}: the goldens cannot be their own source")
    return schema
