"""Points out .proto files that lie outside every project's sources, where a break would go unseen."""

import os
from collections.abc import Iterable, Sequence

from apigold.base.errors import ApigoldError
from apigold.engine.notes import note
from apigold.files.tree import Tree, is_within, relative, shown
from apigold.layout.dependencies.dependency import folders_above
from apigold.layout.listing import is_hidden
from apigold.project import globs
from apigold.project.config import CONFIG_NAME
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace


def edited_outside_sources(settings: Settings, workspace: Workspace) -> tuple[str, ...]:
    """Return a note on the .proto files outside `sources` that changed since the base. Without git, note that."""
    if settings.git.skips_against:
        return ("this is not a git repository, so `against` is skipped, and only the goldens are compared",)
    against = settings.git.against or (["HEAD"] if workspace.staged else [])
    if not against or not settings.config_file or not settings.schema.sources or settings.given_sources:
        return ()
    repository = workspace.repository
    bases = [commit for fork in workspace.refs.forks(against[:1]) for commit in fork.merge_bases]
    if not bases:
        return ()
    listed = repository.run("diff-index", "--cached", "-z", "--name-only", "--diff-filter=AM", bases[0]).split("\0")
    paths = [os.path.normpath(os.path.join(repository.top, name)) for name in listed if name.endswith(".proto")]
    unguarded = _unguarded(paths, settings, workspace)
    if unguarded:
        _refuse_edited_copies(unguarded, bases[0], settings, workspace)
    return _note_on(unguarded, settings)


def _refuse_edited_copies(paths: Sequence[str], base: str, settings: Settings, workspace: Workspace) -> None:
    """Raise an error for an unguarded file that was an exact copy of a guarded one in the base, and no longer is."""
    sources = [source for project in settings.projects for source in project.schema.sources]
    then, now = workspace.git_tree(base, base[:12]), workspace.git_tree(None, "the index")

    def digests(tree: Tree) -> set[str]:
        held = [source for source in sources if tree.holds(source) and tree.kind(source) == "folder"]
        return {digest for source in held for digest in tree.folder(source).listing(".proto", "ignored").values()}

    old, new = digests(then), digests(now)
    for path in paths:
        folder, name = os.path.split(path)
        if then.folder(folder).digest(name) in old and now.folder(folder).digest(name) not in new:
            raise ApigoldError(
                f"{shown(path)}: was a copy of a guarded file, but now differs, and nothing guards it. Copy the "
                "original again, give its folder a `[[projects]]` entry, or add the folder to `exclude`"
            )


def outside_sources(paths: Iterable[str], settings: Settings, workspace: Workspace) -> tuple[str, ...]:
    """Return a note about the given files that no project guards, imports or excludes."""
    return _note_on(_unguarded(paths, settings, workspace), settings)


def _note_on(paths: Iterable[str], settings: Settings) -> tuple[str, ...]:
    words = "not guarded, being outside `sources`; add the folder there, or to `exclude`"
    return note(words, [relative(path, settings.project) for path in paths], most=5)


def _unguarded(paths: Iterable[str], settings: Settings, workspace: Workspace) -> list[str]:
    """Return the files that no config accounts for. Those of submodules belong to other repositories."""
    projects = settings.projects
    if not all(os.path.isabs(source) and workspace.tree.kind(source) == "folder" for source in settings.schema.sources):
        return []
    known = [source for project in projects for source in project.schema.sources]
    known += [root.folder for project in projects for root in project.schema.import_paths if not root.prefix]
    exclude = [glob for project in projects for glob in project.schema.exclude]
    known += workspace.submodules

    def is_accounted_for(path: str) -> bool:
        place = relative(path, settings.project)
        configs = (os.path.join(settings.project, folder, CONFIG_NAME) for folder in folders_above([place]) if folder)
        return (
            any(is_within(path, folder) and not is_hidden(path, folder) for folder in known)
            or globs.matches(place, exclude)
            or any(map(workspace.tree.kind, configs))
        )

    found = [path for path in paths if is_within(path, settings.project) and not is_accounted_for(path)]
    # A symbolic link inside the sources may lead to a file that lies outside them.
    folders = [workspace.tree.folder(folder) for folder in known if found and workspace.tree.kind(folder) == "folder"]
    linked = {os.path.realpath(each.disk_path(name)) for each in folders for name in each.names(".proto", "ignored")}
    return [path for path in found if os.path.realpath(path) not in linked]
