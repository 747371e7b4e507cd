"""Which languages a project uses, where its settings do not say."""

import os
from collections.abc import Callable, Iterator, Sequence

from apigold.base.languages import TITLES, Evidence, hinted_by_golden, in_order
from apigold.base.results import LANGUAGES
from apigold.files.tree import is_within
from apigold.project.generators import generated_languages
from apigold.project.workspace import Workspace
from apigold.sources.dumped import DumpedSchema
from apigold.sources.proto_schema import ProtoSchema
from apigold.store import names
from apigold.store.snapshot import Snapshot


def evidence_for(schema: Snapshot, workspace: Workspace) -> Evidence:
    roots = [root.path for root in schema.layout.source_roots] if isinstance(schema, ProtoSchema) else []
    folders = dict.fromkeys(_folders_around([workspace.project, *roots], workspace))
    return Evidence(generated_languages(folders, workspace.tree), _hinted_in(schema))


def inference_note(breaks: Sequence[tuple[str, ...]], evidence: Callable[[], Evidence]) -> tuple[str, ...]:
    """`breaks` has the languages of each source break that passes. A guess must not let one pass in silence."""
    partial = [languages for languages in breaks if languages and languages != LANGUAGES]
    if not partial or not (used := in_order({*evidence().generated, *evidence().hinted})):
        return ()
    unused = in_order({language for languages in partial if set(used).isdisjoint(languages) for language in languages})
    if not unused:
        return ()
    passed, inferred = (", ".join(TITLES[language] for language in each) for each in (unused, used))
    return (f"source breaks in {passed} pass, since the project seems to use only {inferred}; set `languages` to say",)


def _folders_around(paths: Sequence[str], workspace: Workspace) -> Iterator[str]:
    """Each path, and the folders above it as far as the repository or project goes."""
    top = workspace.top_level or workspace.project
    for path in paths:
        yield path
        while is_within(path, top) and path != top:
            path = os.path.dirname(path)
            yield path


def _hinted_in(schema: Snapshot) -> tuple[str, ...]:
    if isinstance(schema, DumpedSchema):
        return in_order({language for dump in schema.dumps.values() if dump.goldens for language in dump.languages})
    files = [path for path in schema.digests if path.startswith(names.FILES) and not schema.is_foreign(path)]
    return in_order({language for path in files for language in hinted_by_golden(schema.body(path))})
