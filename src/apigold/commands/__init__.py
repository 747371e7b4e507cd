"""One module or folder for each command. Each returns an Outcome, and prints nothing."""

from apigold.files.tree import shown
from apigold.project.settings import Settings
from apigold.project.workspace import Progress, Workspace


def open_project(settings: Settings, use_cache: bool, progress: Progress | None = None) -> Workspace:
    """Also checks the rule ids in the config, which the layer that reads it cannot know."""
    workspace = Workspace(settings.project, use_cache, progress, settings.staged)
    for project in settings.projects:
        _check_rule_ids(project, workspace)
    return workspace


def _check_rule_ids(settings: Settings, workspace: Workspace) -> None:
    policy = settings.policy
    rule_ids = sorted({*policy.severity, *(rule for entry in policy.overrides for rule in entry.severity)} - {"*"})
    # Importing the rules is slow, so it is remembered that these exist.
    if rule_ids and workspace.cache.load(("known rules", rule_ids)) is None:
        from apigold.engine.judging.policy import check_rule_ids

        check_rule_ids(policy, shown(settings.config_file or ""))
        workspace.cache.save(("known rules", rule_ids), b"")
