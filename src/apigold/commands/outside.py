"""Points out .proto files that lie outside every project's sources, where a break would go unseen."""

import os
from collections.abc import Iterable

from apigold.engine.notes import note
from apigold.files.tree import is_within, relative
from apigold.layout.dependencies.dependency import folders_above
from apigold.project import globs
from apigold.project.config import CONFIG_NAME
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace


def edited_outside_sources(settings: Settings, workspace: Workspace, staged: bool) -> tuple[str, ...]:
    """Note the .proto files outside `sources` that changed since the base, or that there is no git to tell."""
    if settings.git.skips_against:
        return ("this is not a git repository, so `against` is skipped, and only the goldens are compared",)
    against = settings.git.against or (["HEAD"] if staged else [])
    if not against or not settings.config_file or not settings.schema.sources or settings.given_sources:
        return ()
    repository = workspace.repository
    bases = [commit for fork in workspace.refs.forks(against[:1]) for commit in fork.merge_bases]
    if not bases:
        return ()
    listed = repository.run("diff-index", "--cached", "-z", "--name-only", "--diff-filter=AM", bases[0]).split("\0")
    paths = [os.path.normpath(os.path.join(repository.top, name)) for name in listed if name.endswith(".proto")]
    return outside_sources(paths, settings, workspace)


def outside_sources(paths: Iterable[str], settings: Settings, workspace: Workspace) -> tuple[str, ...]:
    """Return a note about the given files that no project guards, imports or excludes. Vendored files are skipped."""
    projects = settings.projects
    if not all(os.path.isabs(source) and workspace.tree.kind(source) == "folder" for source in settings.schema.sources):
        return ()
    known = [source for project in projects for source in project.schema.sources]
    known += [root.folder for project in projects for root in project.schema.import_paths if not root.prefix]
    exclude = [glob for project in projects for glob in project.schema.exclude]
    places = [
        relative(path, settings.project)
        for path in paths
        if is_within(path, settings.project) and not any(is_within(path, folder) for folder in known)
    ]
    places = [place for place in places if not globs.matches(place, exclude)]
    if not places:
        return ()
    from apigold.layout.discovery.units import reason_not_own

    def is_ours(place: str) -> bool:
        configs = [os.path.join(settings.project, folder, CONFIG_NAME) for folder in folders_above([place]) if folder]
        is_foreign = reason_not_own(os.path.join(settings.project, place), settings.project, workspace.submodules)
        return not is_foreign and not any(map(workspace.tree.kind, configs))

    words = "not guarded, being outside `sources`; add the folder there, or to `exclude`"
    return note(words, list(filter(is_ours, places)), most=5)
