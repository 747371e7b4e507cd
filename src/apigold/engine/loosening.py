"""Adds notes for the breaks that pass only because the branch changed the config."""

from collections.abc import Iterator, Sequence

from apigold.base.errors import ApigoldError
from apigold.engine.bases.configs import config_in
from apigold.engine.evaluation import Request, evaluate
from apigold.engine.notes import note
from apigold.engine.results import CheckResult
from apigold.files.git.tree import GitTree
from apigold.files.tree import Tree
from apigold.project.settings import SETTINGS, Policy, Setting, Settings
from apigold.project.workspace import Workspace

# These settings decide how a schema is judged. The others say where the schema, its goldens and its base are.
_JUDGING = [SETTINGS[name] for name in (*Policy._defaults, "data", "existing_only", "aliases", "releases")]
_MOST_NAMED = 20


def with_loosenings(found: CheckResult, settings: Settings, workspace: Workspace, request: Request) -> CheckResult:
    """Judge the schema again under each base's settings, and add notes that name the breaks that would then fail."""
    bases = {commit: fork.name for fork in found.forks for commit in fork.merge_bases}
    notes: list[str] = []
    for commit, name in bases.items():
        try:
            notes += _notes_against(workspace.git_tree(commit, name), found, settings, workspace, request)
        except ApigoldError as error:
            notes.append(f"cannot tell whether this branch loosens the config of {name}: {error}")
    return found._replace(notes=(*found.notes, *dict.fromkeys(notes)))


def _notes_against(
    base: GitTree, found: CheckResult, settings: Settings, workspace: Workspace, request: Request
) -> Iterator[str]:
    before, now = _written_in(base, settings), _written_in(workspace.tree, settings)

    def failing_with_old(reverted: Sequence[Setting]) -> set[str]:
        former = settings
        for setting in reverted:
            group = getattr(former, setting.group)._replace(**{setting.name: setting.value_in(before)})
            former = former._replace(**{setting.group: group})
        return _errors(evaluate(former, workspace, request, updating=False)) - _errors(found)

    # A setting that a flag replaces for this run does not come from either config.
    changed = [each for each in _JUDGING if each.value_in(before) != each.value_in(now) == each.value_in(settings)]
    passing = failing_with_old(changed) if changed else set()
    if not passing:
        return
    alone = {each.key: failing_with_old([each]) if len(changed) > 1 else passing for each in changed}
    by_keys: dict[str, list[str]] = {}
    for error in sorted(passing):
        # If either of two settings lets the break pass, reverting one alone shows nothing, so name them all.
        keys = [key for key, errors in alone.items() if error in errors] or list(alone)
        by_keys.setdefault(" and ".join(f"`{key}`" for key in keys), []).append(error)
    for named, errors in by_keys.items():
        words = f"breaks that fail under the config of {base.name} pass because this branch changes {named}"
        yield from note(words, errors, _MOST_NAMED)


def _errors(found: CheckResult) -> set[str]:
    return {f"{each.change.symbol} [{each.change.rule}]" for each in found.errors}


def _written_in(tree: Tree, settings: Settings) -> Settings:
    """Return this project's settings as the tree's config has them, or the defaults if the tree has no config."""
    top = config_in(tree, settings.places)
    return next((project for project in top.projects if project.name == settings.name), top)
