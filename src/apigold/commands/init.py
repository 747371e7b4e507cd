"""`apigold init`: a config and first goldens. Whatever exists already is left as it is."""

import json
import os
from dataclasses import replace

from apigold.base.errors import ApigoldError
from apigold.base.results import Report
from apigold.commands.update import update
from apigold.engine.evaluation import Request
from apigold.engine.outcome import Outcome
from apigold.files.tree import relative, shown
from apigold.project.config import CONFIG_NAME
from apigold.project.settings import SETTINGS, GitSettings, Settings
from apigold.project.workspace import Workspace
from apigold.sources.layout.modules import with_inferred_sources
from apigold.sources.load import load_schema
from apigold.store.snapshot import StoredGoldens

_ALWAYS_WRITTEN = ("goldens", "level", "direction")


def init(settings: Settings, workspace: Workspace) -> Outcome:
    wanted = settings.schema._replace(sources=settings.given_sources or settings.schema.sources)
    if not wanted.sources:
        wanted = with_inferred_sources(wanted, workspace.disk, workspace)
    if any(source == "-" or source.startswith("git:") for source in wanted.sources):
        raise ApigoldError("init needs a source that will still be there next time: a folder, a file or py:MODULE")
    settings = settings._replace(schema=wanted, given_sources=())
    if workspace.top_level and (mainline := workspace.refs.mainline()):
        settings = settings._replace(git=GitSettings(against=(mainline,)))
    if StoredGoldens(workspace.disk.folder(settings.store.goldens)).is_empty:
        outcome = update(settings._replace(git=GitSettings()), workspace, Request(), accept=None)
    else:
        load_schema((), workspace.disk, wanted, workspace)  # No config is written for a schema that does not load.
        note = f"{shown(settings.store.goldens)} already has goldens, and is left as it is"
        outcome = Outcome("update", Report(notes=(note,)), settings.project, workspace.top_level)
    report = outcome.report
    if settings.config_file:
        report = replace(report, notes=(*report.notes, f"{shown(settings.config_file)} is left as it is"))
    elif not report.exit_code:
        _write_config(settings)
        report = replace(report, created=(CONFIG_NAME, *report.created))
    return outcome._replace(report=report)


def _write_config(settings: Settings) -> None:
    def spelled(value: object) -> str:
        if isinstance(value, tuple):
            return f"[{', '.join(map(spelled, value))}]"
        if isinstance(value, str) and os.path.isabs(value):
            value = relative(value, settings.project)
        return json.dumps(value, ensure_ascii=False)

    lines, tables = [], []
    for setting in SETTINGS.values():
        value = setting.value_in(settings)
        if value == setting.default and setting.name not in _ALWAYS_WRITTEN:
            continue
        if setting.name == "against" and len(value) == 1:
            value = value[0]
        if isinstance(value, dict):
            tables += ["", f"[{setting.key}]", *(f"{spelled(key)} = {spelled(item)}" for key, item in value.items())]
        else:
            lines.append(f"{setting.key} = {spelled(value)}")
    path = os.path.join(settings.project, CONFIG_NAME)
    try:
        with open(path, "x", encoding="utf-8", newline="\n") as file:
            file.write("\n".join(lines + tables) + "\n")
    except OSError as error:
        raise ApigoldError(f"{shown(path)}: cannot write: {error.strerror}") from error
