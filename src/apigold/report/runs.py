"""Describes what a run compared, and under which settings, for the header of a report that others will read."""

from collections.abc import Mapping

from apigold.engine.outcome import Outcome, Run
from apigold.files.tree import relative
from apigold.project.settings import SETTINGS, Settings
from apigold.project.values import ImportRoot
from apigold.report.local_paths import folder_abbreviations

# A reader needs these settings to understand the findings, so they are shown even at their defaults.
_ALWAYS_GIVEN = ("level", "direction")


def run_of(outcome: Outcome, settings: Settings, staged: bool) -> Run:
    def as_text(value: object) -> str:
        if isinstance(value, ImportRoot):
            return (f"{value.prefix}=" if value.prefix else "") + as_text(value.folder)
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            value = {name.replace("_", "-"): member for name, member in value._asdict().items() if member}
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{key} = {as_text(member)}" for key, member in value.items()) + "}"
        if isinstance(value, tuple | list):
            return ", ".join(map(as_text, value))
        if isinstance(value, bool):
            return str(value).lower()
        return relative(str(value), settings.project) if str(value).startswith(settings.project) else str(value)

    given = {"config": as_text(settings.config_file)} if settings.config_file else {}
    for name, setting in SETTINGS.items():
        value = as_text(setting.value_in(settings))
        if name in _ALWAYS_GIVEN or value != as_text(setting.default):
            given[setting.key] = value
    abbreviations = folder_abbreviations(settings, outcome.top_level)
    if outcome.compared:
        return Run(outcome.compared[0], outcome.compared[1], given, abbreviations)
    if outcome.action == "history":
        return Run("each commit", "the next", {}, abbreviations)
    old = ", ".join(outcome.baselines) or f"the goldens in {as_text(settings.store.goldens)}"
    new = as_text(settings.given_sources) or ("the index" if staged else "the working tree")
    return Run(old, new, given, abbreviations)
