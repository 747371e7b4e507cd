"""Words for what a run compared with what, and under which settings, for a report that is read elsewhere."""

from collections.abc import Mapping

from apigold.engine.local_paths import folder_abbreviations
from apigold.engine.outcome import Outcome, Run
from apigold.files.tree import relative
from apigold.project.settings import SETTINGS, Settings
from apigold.project.values import ImportRoot

# A verdict cannot be read without these, so they are given even at their defaults.
_ALWAYS_GIVEN = ("level", "direction")


def run_of(outcome: Outcome, settings: Settings, staged: bool) -> Run:
    def spelled(value: object) -> str:
        if isinstance(value, ImportRoot):
            return (f"{value.prefix}=" if value.prefix else "") + spelled(value.folder)
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            value = {name.replace("_", "-"): member for name, member in value._asdict().items() if member}
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{key} = {spelled(member)}" for key, member in value.items()) + "}"
        if isinstance(value, tuple | list):
            return ", ".join(map(spelled, value))
        if isinstance(value, bool):
            return str(value).lower()
        return relative(str(value), settings.project) if str(value).startswith(settings.project) else str(value)

    given = {"config": spelled(settings.config_file)} if settings.config_file else {}
    for name, setting in SETTINGS.items():
        value = spelled(setting.value_in(settings))
        if name in _ALWAYS_GIVEN or value != spelled(setting.default):
            given[setting.key] = value
    abbreviations = folder_abbreviations(settings, outcome.top_level)
    if outcome.compared:
        return Run(outcome.compared[0], outcome.compared[1], given, abbreviations)
    if outcome.action == "history":
        return Run("each commit", "the next", {}, abbreviations)
    old = ", ".join(outcome.baselines) or f"the goldens in {spelled(settings.store.goldens)}"
    new = spelled(settings.given_sources) or ("the index" if staged else "the working tree")
    return Run(old, new, given, abbreviations)
