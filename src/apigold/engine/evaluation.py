"""The first half of a check and of an update: the schema, the goldens, and what the rules make of the two."""

import hashlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from apigold.base.errors import ApigoldError, UnreadableGoldenError
from apigold.engine.baseline import Baseline, BaselineFinder
from apigold.engine.golden_diff import GoldenDiff, Scope, diff_goldens
from apigold.engine.notes import unguarded_types
from apigold.files.tree import Tree, shown
from apigold.project.config import CONFIG_NAME
from apigold.project.settings import Policy, Settings
from apigold.project.workspace import Workspace
from apigold.sources.load import load_schema
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens

if TYPE_CHECKING:
    from apigold.engine.verdict import Verdict


class Request(NamedTuple):
    """`schema` stands in for the sources, and `only` keeps to some goldens."""

    staged: bool = False
    schema: Snapshot | None = None
    only: Callable[[str], bool] | None = None


class Evaluation(NamedTuple):
    """`diff` is against the project's own goldens. `verdict` is None where there was nothing to judge."""

    goldens: StoredGoldens
    diff: GoldenDiff
    verdict: "Verdict | None"
    has_base: bool
    notes: tuple[str, ...]


def evaluate(settings: Settings, workspace: Workspace, request: Request, updating: bool) -> Evaluation:
    tree = workspace.git_tree(None, "the index") if request.staged else workspace.disk
    goldens = own_goldens(settings.store.goldens, workspace.disk if updating else tree)
    schema = request.schema or _own_schema(goldens, tree, settings, workspace)
    ref = settings.git.against or (workspace.repository.base_of_commit() if request.staged else None)
    finder = BaselineFinder(schema, tree, settings.store.goldens, settings.given_sources, settings.schema, workspace)
    base = finder.find(ref) if ref else Baseline()
    scope = Scope(settings.store.aliases, settings.store.existing_only, request.only)
    evaluator = _Evaluator(goldens, schema, scope, settings.policy, workspace, updating)
    try:
        return evaluator.against(base)
    except UnreadableGoldenError as error:
        if ref and error.holder is base.schema:
            return evaluator.against(finder.find(ref, damage=str(error)))
        if error.holder is not goldens or not workspace.top_level:
            raise
        hint = "If it is whole on disk, `git add` it. " if request.staged and not updating else ""
        ref = ref or workspace.repository.base_of_commit()
        raise ApigoldError(f"{error}. {hint}To write it again, run with `--update --against {ref}`") from error


class _Evaluator(NamedTuple):
    goldens: StoredGoldens
    schema: Snapshot
    scope: Scope
    policy: Policy
    workspace: Workspace
    updating: bool

    def against(self, base: Baseline) -> Evaluation:
        has_base = base.schema is not None
        own_diff = diff_goldens(self.goldens, self.schema, self.scope, overwriting=self.updating and has_base)
        for path in own_diff.added:
            names.check_name(path)
        notes = base.notes
        if self.scope.existing_only:
            notes += unguarded_types(
                own_diff, self.goldens.folder.path, may_be_empty=bool(base.schema and base.schema.is_stored)
            )
        verdict = self._verdict(self._diff_from(base, own_diff), base)
        return Evaluation(self.goldens, own_diff, verdict, has_base, notes)

    def _diff_from(self, base: Baseline, own_diff: GoldenDiff) -> GoldenDiff:
        if base.schema is None:
            return own_diff
        scope = self.scope._replace(as_part=base.is_shared)
        if not base.schema.is_stored and scope.existing_only:
            scope = scope._replace(only=own_diff.old.digests.__contains__)
        # An update's own diff passes over goldens that it cannot read, which a judgement must not.
        may_have_skipped = self.updating and own_diff.paths
        if (
            base.schema.is_stored
            and base.schema.digests == self.goldens.digests
            and not (base.is_shared or may_have_skipped)
        ):
            return own_diff
        return diff_goldens(base.schema, self.schema, scope)

    def _verdict(self, diff: GoldenDiff, base: Baseline) -> "Verdict | None":
        ledgers = [stored.ledger_digests for stored in (self.goldens, base.goldens) if stored]
        has_news = bool(diff.paths and diff.old.digests) or bool(self.schema.reservation_conflicts)
        if not has_news and not any(ledgers):
            return None
        if diff.paths or has_news or self.updating or ledgers[0] != ledgers[-1]:
            return self._judged(diff, base)
        # Nothing changed, so only the ledger could have something to say. That it has not is worth remembering.
        inputs = f"{self.scope[:2]!a}{self.policy!a}{ledgers!a}{''.join(self.schema.digests.values())}"
        key, state = ("quiet ledger", self.goldens.folder.path), hashlib.sha256(inputs.encode()).digest()
        if self.workspace.cache.load(key) == state:
            return None
        verdict = self._judged(diff, base)
        if not verdict.judgement.rulings:
            self.workspace.cache.save(key, state)
        return verdict

    def _judged(self, diff: GoldenDiff, base: Baseline) -> "Verdict":
        from apigold.engine.verdict import verdict_on

        return verdict_on(diff, self.goldens, base, self.policy, self.workspace, self.updating)


def own_goldens(folder: str, tree: Tree) -> StoredGoldens:
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise ApigoldError(f"{shown(folder)}: the goldens folder is no folder")
    return StoredGoldens(tree.folder(folder))


def _own_schema(goldens: StoredGoldens, tree: Tree, settings: Settings, workspace: Workspace) -> Snapshot:
    if not (settings.config_file or settings.given_sources or settings.schema.sources or goldens.digests):
        # A second set of goldens at the top level would know nothing of that project's ledger.
        for name in sorted(tree.folder(settings.project).listing(CONFIG_NAME, "ignored")):
            path = shown(os.path.join(settings.project, name))
            raise ApigoldError(f"no config here, but there is {path}; run in its folder, or pass --config {path}")
    schema = load_schema(settings.given_sources, tree, settings.schema, workspace, goldens.has_file)
    if schema.is_stored and settings.store.goldens in (settings.given_sources or settings.schema.sources):
        raise ApigoldError(f"{shown(settings.store.goldens)}: the goldens cannot be their own source")
    return schema
