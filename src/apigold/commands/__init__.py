"""One module or folder for each command. Each returns an Outcome, and prints nothing."""

from apigold.files.tree import shown
from apigold.project.settings import Settings
from apigold.project.workspace import Progress, Workspace


def open_project(settings: Settings, use_cache: bool, progress: Progress | None = None) -> Workspace:
    """Also checks the rule ids in the config, which the layer that reads it cannot know."""
    if settings.policy.severity or settings.policy.overrides:
        from apigold.engine.policy import check_rule_ids

        check_rule_ids(settings.policy, shown(settings.config_file or ""))
    return Workspace(settings.project, use_cache, progress)
