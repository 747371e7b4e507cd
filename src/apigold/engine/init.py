"""`apigold init`: a config and first goldens. Whatever exists already is left as it is."""

import json
import os
from dataclasses import replace

from apigold.config import CONFIG_NAME, Settings
from apigold.engine.survey import Request
from apigold.engine.update import update
from apigold.errors import ApigoldError
from apigold.files.tree import relative, shown
from apigold.outcome import Outcome
from apigold.results import Report
from apigold.sources.layout import with_inferred_sources
from apigold.sources.load import load_schema
from apigold.store.snapshot import StoredGoldens
from apigold.workspace import Workspace


def init(settings: Settings, workspace: Workspace) -> Outcome:
    if not (settings.given_sources or settings.sources):
        settings = with_inferred_sources(settings, workspace.disk, workspace)
    sources = settings.given_sources or settings.sources
    if "-" in sources or any(source.startswith("git:") for source in sources):
        raise ApigoldError("init needs a source that will still be there next time: a folder, a file or py:MODULE")
    settings = settings._replace(sources=sources, given_sources=())
    if StoredGoldens(workspace.disk.folder(settings.goldens)).is_empty:
        outcome = update(settings._replace(against=None), workspace, Request(), accept=None)
    else:
        load_schema((), workspace.disk, settings, workspace)  # No config is written for a schema that does not load.
        note = f"{shown(settings.goldens)} already has goldens, and is left as it is"
        outcome = Outcome("update", Report(notes=(note,)), settings.project, workspace.top_level)
    report = outcome.report
    if settings.config_file:
        report = replace(report, notes=(*report.notes, f"{shown(settings.config_file)} is left as it is"))
    elif not report.exit_code:
        _write_config(settings)
        report = replace(report, created=(CONFIG_NAME, *report.created))
    return outcome._replace(report=report)


def _write_config(settings: Settings) -> None:
    def place(path: str) -> str:
        return relative(path, settings.project) if os.path.isabs(path) else path

    values = {
        "sources": list(map(place, settings.sources)),
        "import-paths": list(map(place, settings.import_paths)),
        "goldens": place(settings.goldens),
        "include": settings.include,
        "exclude": settings.exclude,
        "level": settings.level,
        "direction": settings.direction,
        "existing-only": settings.existing_only,
    }
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items() if value]
    if settings.aliases:
        lines += ["", "[aliases]", *(f'"{prefix}" = "{package}"' for prefix, package in settings.aliases.items())]
    path = os.path.join(settings.project, CONFIG_NAME)
    try:
        with open(path, "x", encoding="utf-8", newline="\n") as file:
            file.write("\n".join(lines) + "\n")
    except OSError as error:
        raise ApigoldError(f"{shown(path)}: cannot write: {error.strerror}") from error
