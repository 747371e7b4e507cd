"""Works out which languages a project uses, for a config that does not set `languages`."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from apigold.base.results import Finding
from apigold.engine.judging.templates import Templates
from apigold.files.tree import Tree, is_within
from apigold.languages import LANGUAGES, TITLES, Evidence, in_order, with_foundations
from apigold.project.manifests import languages_with_manifests
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Snapshot


def evidence_for(schema: Snapshot, workspace: Workspace, base: Tree | None = None) -> Evidence:
    """Return the languages that `buf.gen.yaml` generates, and those that the project's other files point to.

    The templates of the `base` count too, so that a branch cannot excuse a break by editing a template.
    """
    folders = dict.fromkeys(folders_around([workspace.project, *schema.source_roots], workspace))
    suggested = schema.languages_with_options() | languages_with_manifests(folders, workspace.tree)
    top = workspace.top_level or workspace.project
    versions = [Templates(folders, top, workspace.tree), *([Templates(folders, top, base, True)] if base else [])]

    @cache
    def is_generated_from(file: str) -> bool:
        # A deleted file has no path, and neither has a file in a descriptor set. It may have been under any root.
        path = schema.source_path(file) if file else None
        paths = [path] if path else [os.path.join(root, file) for root in schema.source_roots or [workspace.project]]
        return all(templates.generate_from(each) for templates in versions for each in paths)

    generated = tuple(sorted({language for templates in versions for language in templates.languages}))
    return Evidence(generated, in_order(with_foundations(suggested)), is_generated_from)


def language_notes(findings: Sequence[Finding], evidence: Callable[[], Evidence]) -> tuple[str, ...]:
    """Return a note if a source break passes or fails only in languages that the project shows no sign of using."""
    partial = [f for f in findings if f.level == "source" and f.languages not in ((), LANGUAGES) and not f.accepted]
    if not partial:
        return ()
    generated = evidence().generated
    used = {*generated, *evidence().suggested}
    unseen = [finding for finding in partial if used.isdisjoint(finding.languages)]
    notes = []
    if passing := [finding for finding in unseen if finding.decided_by == "languages"]:
        words = f"source breaks in {_titles(passing)} pass, since buf.gen.yaml and the files' options show only"
        notes.append(f"{words} {', '.join(TITLES[each] for each in in_order(used))}; set `languages` if you use more")
    if failing := [finding for finding in unseen if finding.severity == "error"]:
        notes.append(f"source breaks in {_titles(failing)} count; set `languages` to rule out any that nobody uses")
    return tuple(notes)


def _titles(findings: Sequence[Finding]) -> str:
    return ", ".join(TITLES[each] for each in in_order({each for finding in findings for each in finding.languages}))


def folders_around(paths: Sequence[str], workspace: Workspace) -> Iterator[str]:
    """Yield each path and the folders above it, up to the top of the repository or project."""
    top = workspace.top_level or workspace.project
    for path in paths:
        yield path
        while is_within(path, top) and path != top:
            path = os.path.dirname(path)
            yield path
