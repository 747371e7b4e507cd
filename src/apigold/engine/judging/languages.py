"""Works out which languages a project uses, for a config that does not set `languages`."""

import os
from collections.abc import Callable, Iterator, Sequence

from apigold.base.results import Finding
from apigold.files.tree import is_within
from apigold.languages import LANGUAGES, OTHER, TITLES, Evidence, in_order
from apigold.project.generators import generated_languages
from apigold.project.manifests import languages_with_manifests
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Snapshot


def evidence_for(schema: Snapshot, workspace: Workspace) -> Evidence:
    """Return the languages that `buf.gen.yaml` generates, and those for which a .proto file sets options."""
    folders = dict.fromkeys(_folders_around([workspace.project, *schema.source_roots], workspace))
    suggested = schema.languages_with_options() | languages_with_manifests(folders, workspace.tree)
    return Evidence(generated_languages(folders, workspace.tree), in_order(suggested))


def language_notes(findings: Sequence[Finding], evidence: Callable[[], Evidence]) -> tuple[str, ...]:
    """Return a note if a source break passes or fails only in languages that the project shows no sign of using."""
    partial = [f for f in findings if f.level == "source" and f.languages not in ((), LANGUAGES) and not f.accepted]
    if not partial:
        return ()
    generated = evidence().generated
    used = {*generated, *evidence().suggested}
    unseen = [finding for finding in partial if used.isdisjoint(finding.languages)]
    if unseen and generated and OTHER not in generated:
        words = f"source breaks in {_titles(unseen)} pass, since buf.gen.yaml and the files' options show only"
        return (f"{words} {', '.join(TITLES[each] for each in in_order(used))}; set `languages` if you use more",)
    if failing := [finding for finding in unseen if finding.severity == "error"]:
        return (f"source breaks in {_titles(failing)} count; set `languages` to rule out any that nobody uses",)
    return ()


def _titles(findings: Sequence[Finding]) -> str:
    return ", ".join(TITLES[each] for each in in_order({each for finding in findings for each in finding.languages}))


def _folders_around(paths: Sequence[str], workspace: Workspace) -> Iterator[str]:
    """Yield each path and the folders above it, up to the top of the repository or project."""
    top = workspace.top_level or workspace.project
    for path in paths:
        yield path
        while is_within(path, top) and path != top:
            path = os.path.dirname(path)
            yield path
