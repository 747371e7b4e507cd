"""What a branch is judged against: the goldens, ledger and sources that git has at each merge base."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.engine.bases.dropped_projects import dropped_projects, heir_of
from apigold.engine.bases.former_folder import FormerFolder, find_former_folder, project_of
from apigold.files.git.tree import GitTree
from apigold.files.tree import Tree, is_within, shown
from apigold.loading.load import is_held_by_git, load_schema
from apigold.loading.past_version import differences
from apigold.project.refs import Fork, Ref
from apigold.project.settings import SchemaSettings, Settings
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Snapshot
from apigold.store.stored_goldens import StoredGoldens


class Tip(NamedTuple):
    """A ref that has gone on without this branch. Nothing in it can be removed, but its numbers and names are taken."""

    name: str
    commit: str
    # The goldens and the sources are loaded only when a rule asks for them.
    goldens: Callable[[], StoredGoldens]
    sources: Callable[[], Snapshot | None]


class Baseline(NamedTuple):
    """`schema` is None where the base has none, and so nothing in it can break."""

    name: str | None = None
    commit: str = ""
    goldens: StoredGoldens | None = None
    schema: Snapshot | None = None
    tips: tuple[Tip, ...] = ()
    is_shared: bool = False  # The goldens are still where they were, so those that this schema lacks may be another's.
    beside: Collection[str] = ()  # For a project that another has absorbed: the goldens that only the other had.
    moved_in: frozenset[str] = frozenset()  # For another project's base: the symbols and files that came from there.
    moved_out: Mapping[str, str] = {}  # The symbols and files that another project has taken over, and which.


class BaselineFinder:
    def __init__(
        self, today: Snapshot, here: Tree, settings: Settings, workspace: Workspace, has_sources: bool
    ) -> None:
        """`today` is the schema being judged, and `here` the tree that it is in."""
        self._today, self._here, self._workspace, self._has_sources = today, here, workspace, has_sources
        self._folder, self._moved_from = settings.store.goldens, settings.git.moved_from
        self._project, self._given, self._wanted = settings.project, settings.given_sources, settings.schema
        self._name, self._all_folders = settings.name, settings.goldens_of_all
        self._is_configured = bool(settings.config_file) and not settings.given_sources
        self.notes: list[str] = []

    def find(self, forks: Sequence[Fork], damaged: Mapping[str, str]) -> list[Baseline]:
        """`damaged` says, by commit, why its goldens cannot be used."""
        self.notes = []
        by_commit: dict[str, tuple[str, list[Ref]]] = {}
        for fork in forks:
            for commit in fork.merge_bases:
                by_commit.setdefault(commit, (fork.name, []))[1].extend(fork.tips)
        # A ref with a history of its own has no merge base, and is held against the first of the others.
        for _, tips in islice(by_commit.values(), 1):
            tips += [tip for fork in forks if not fork.merge_bases for tip in fork.tips]
        found = []
        for commit, (name, tips) in by_commit.items():
            found += self._at(commit, name, tips, damaged.get(commit, ""))
            found += self._inherited(commit, name)
        return found or [Baseline()]

    def _at(self, commit: str, name: str, refs: Sequence[Ref], damage: str) -> list[Baseline]:
        tree = self._workspace.git_tree(commit, name)
        if not tree.holds(self._folder):
            raise ApigoldError(
                f"{shown(self._folder)}: not in this git repository, so {name} cannot have these goldens"
            )
        goldens, is_shared = self._goldens_in(tree)
        tips = tuple(self._tip(ref, goldens.folder.path) for ref in refs)
        base = Baseline(name, commit, goldens, goldens, tips, is_shared)
        if not damage and not goldens.is_empty:
            sources = self._sources_in(tree, goldens.folder.path, only_what_differs=True)
            if sources is None:
                return [base]
            found = differences(sources, self._today)
            if found.former_paths:
                goldens = goldens.with_former_paths(found.former_paths)
                base = base._replace(goldens=goldens, schema=goldens)
            if found.failures:
                self.notes.append(f"{found.failures[0]}; so for that file only the goldens of {name} count")
            # If the base's goldens are behind its sources, a break could hide in the gap, so both count.
            if not found.goldens.items() <= goldens.digests.items():
                return [base, base._replace(schema=sources)]
            return [base]
        if sources := self._sources_in(tree, self._folder, only_what_differs=False):
            self.notes.append(f"{damage or f'{name} has no goldens'}, so its sources were compiled instead")
            return [base._replace(schema=sources)]
        if damage:
            raise ApigoldError(
                f"{damage}, and {name} has no sources to compile instead; judge against an earlier commit"
            )
        self.notes.append(f"{name} has neither goldens nor this schema, so only the branch's goldens count")
        return [base._replace(schema=None)]

    def _inherited(self, commit: str, name: str) -> list[Baseline]:
        """The goldens of the projects that have left the config, where this one has taken their place."""
        tree = self._workspace.git_tree(commit, name)
        found = []
        for folder in dropped_projects(self._all_folders, tree) if self._has_sources and not self._given else ():
            goldens = StoredGoldens(tree.folder(folder))
            # A project that has no goldens of its own there was renamed, and has found these already.
            if heir_of(goldens, self._all_folders, self._here) == self._folder and tree.kind(self._folder):
                self.notes.append(
                    f"{name} has a project in {shown(folder)} that the config has lost; it is judged here"
                )
                beside = StoredGoldens(tree.folder(self._folder)).digests.keys() - goldens.digests.keys()
                found.append(Baseline(name, commit, goldens, goldens, beside=beside))
        return found

    def _goldens_in(self, tree: GitTree) -> tuple[StoredGoldens, bool]:
        goldens = StoredGoldens(tree.folder(self._folder))
        if not goldens.is_empty or self._moved_from == self._folder:
            return goldens, False
        former: FormerFolder | None
        if self._moved_from:
            former = FormerFolder(self._moved_from, not StoredGoldens(self._here.folder(self._moved_from)).is_empty)
        else:
            # The projects of one config share its folder, so only for the top one does that say whose goldens are.
            project = self._folder if self._name else self._project
            former = find_former_folder(self._today, self._folder, tree, self._here, project)
        if former is None:
            return goldens, False
        moved = StoredGoldens(tree.folder(former.path))
        if moved.is_empty:
            raise ApigoldError(f"moved-from is {shown(former.path)}, but {tree.name} has no goldens there")
        self.notes.append(f"{tree.name} has these goldens in {shown(former.path)}")
        # Goldens that were merely left behind in this project's folder belong to no other project.
        is_left_behind = (
            self._is_configured
            and former.path not in self._all_folders
            and project_of(former.path, self._here, tree.repository.top) == self._project
        )
        return moved, former.is_shared and not is_left_behind

    def _tip(self, ref: Ref, folder_at_base: str) -> Tip:
        tree = self._workspace.git_tree(ref.commit, ref.name)

        @cache
        def folder() -> str:
            return self._folder if tree.kind(self._folder) else folder_at_base

        goldens = cache(lambda: StoredGoldens(tree.folder(folder())))
        return Tip(ref.name, ref.commit, goldens, cache(lambda: self._sources_in(tree, folder(), True)))

    def _sources_in(self, tree: Tree, goldens_folder: str, only_what_differs: bool) -> Snapshot | None:
        paths = self._given or self._wanted.sources
        if paths and not any(is_held_by_git(source, tree) for source in paths):
            return None
        if only_what_differs and not self._has_sources:
            return None
        wanted = self._wanted if self._given else self._moved_with(goldens_folder, tree)
        today = self._today if only_what_differs else None
        try:
            return load_schema(self._given, tree, wanted, self._workspace, self._today.has_file, today)
        except NoSchemaError:
            return None

    def _moved_with(self, goldens_folder: str, tree: Tree) -> SchemaSettings:
        """If the whole project moved, its sources were where its goldens were."""
        if goldens_folder == self._folder or any(map(tree.kind, self._wanted.sources)):
            return self._wanted

        def formerly(path: str) -> str:
            if not is_within(path, self._project):
                return path
            return os.path.normpath(os.path.join(goldens_folder, os.path.relpath(path, self._folder)))

        return self._wanted._replace(
            sources=tuple(map(formerly, self._wanted.sources)),
            import_paths=tuple(root._replace(folder=formerly(root.folder)) for root in self._wanted.import_paths),
        )


def goldens_at(commits: Iterable[str], folder: str, workspace: Workspace) -> list[StoredGoldens]:
    return [StoredGoldens(workspace.git_tree(commit, commit[:12]).folder(folder)) for commit in dict.fromkeys(commits)]
