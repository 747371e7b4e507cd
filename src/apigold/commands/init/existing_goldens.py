"""Fits a new config to goldens that another tool wrote. As in TensorFlow, they may be named after a Python export."""

from apigold.base.full_names import scope_chain
from apigold.engine.aliases import by_real_names
from apigold.engine.notes import note
from apigold.files.tree import shown
from apigold.loading.load import load_schema
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.store import names
from apigold.store.snapshot import Snapshot
from apigold.store.stored_goldens import StoredGoldens


def needed_aliases(project: Settings, workspace: Workspace, planned: Snapshot | None) -> dict[str, str]:
    """Return the aliases that pair the goldens with their messages, beyond those that the project has.

    A wrong alias would hide a move to another package. So a prefix gets one only if a single package has a message for
    each of the prefix's unmatched goldens, and at least one of those messages is just as its golden describes it.
    """
    goldens = StoredGoldens(workspace.disk.folder(project.store.goldens))
    if goldens.has_format_file or goldens.has_file_goldens or goldens.is_empty:
        return {}
    schema = load_schema((), workspace.disk, project.schema, workspace, sibling=planned)
    packages = {outline.package for outline in schema.outlines() if outline.package}
    unmatched = _unmatched(goldens, schema, project)
    by_prefix: dict[str, list[str]] = {}
    for name in unmatched:
        # A golden's name is a prefix, then its enclosing messages, which by convention start with a capital.
        prefix = next((scope for scope in scope_chain(name)[1:] if not scope.rpartition(".")[2][0].isupper()), "")
        by_prefix.setdefault(prefix, []).append(name)

    def fits(prefix: str, package: str) -> bool:
        pairs = [(names.message_path(n), names.message_path(package + n[len(prefix) :])) for n in by_prefix[prefix]]
        return all(real in schema.digests for _, real in pairs) and any(
            goldens.body(stored) == schema.body(real) for stored, real in pairs
        )

    fitting = {prefix: [p for p in packages if fits(prefix, p)] for prefix in by_prefix if prefix}
    return {p: found[0] for p, found in sorted(fitting.items()) if len(found) == 1 and p not in project.store.aliases}


def mismatch_notes(goldens: StoredGoldens, schema: Snapshot, project: Settings) -> tuple[str, ...]:
    """Return notes on how goldens that another tool wrote differ from the schema in their names and their extent."""
    words = (
        f"goldens in {shown(project.store.goldens)} do not match any message, and count as removed; if they are named "
        'after an export, add `"GOLDEN_PREFIX" = "PACKAGE"` under [aliases]'
    )
    notes = note(words, _unmatched(goldens, schema, project), most=5)
    if not project.store.existing_only:
        notes += ("--update will add goldens for the rest of the schema; to prevent that, set `existing-only = true`",)
    return notes


def _unmatched(goldens: StoredGoldens, schema: Snapshot, project: Settings) -> list[str]:
    """List the names of the message goldens that describe no message of the schema, even with the project's aliases."""
    named = by_real_names(goldens, schema, project.store.aliases)
    paths = [stored for path in named.digests.keys() - schema.digests.keys() for stored in named.stored_paths(path)]
    return sorted(
        names.subject_of(path) for path in paths if names.is_message_path(path) and not goldens.is_foreign(path)
    )
