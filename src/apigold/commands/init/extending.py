"""`init` where there is a config already: it gains a project for the files that none guards yet."""

import os
import tomllib
from dataclasses import replace

from apigold.commands.init.config_text import differences, toml_of, write_config
from apigold.commands.init.first_goldens import has_goldens, start_guarding
from apigold.commands.init.planning import DISCOVERED_KEYS, discovery_in, plan_for
from apigold.commands.outside import outside_sources
from apigold.engine.outcome import Outcome
from apigold.files import text
from apigold.files.tree import is_within, relative, shown
from apigold.project.config import load_settings, settings_in
from apigold.project.settings import SchemaSettings, Settings
from apigold.project.workspace import Workspace
from apigold.sources.load import load_schema
from apigold.store import names


def extend_config(settings: Settings, path: str, workspace: Workspace) -> Outcome:
    here = os.getcwd()
    scopes = settings.given_sources or (
        [here] if here != settings.project and is_within(here, settings.project) else []
    )
    configured = load_settings((), path, {})
    flags = differences(settings, configured)
    own_flags = {
        key.replace("-", "_"): getattr(settings.schema, key.replace("-", "_")) for key in flags.keys() & DISCOVERED_KEYS
    }
    fresh = settings._replace(schema=SchemaSettings(goldens_folder=settings.store.goldens, **own_flags))
    discovery = discovery_in(scopes, fresh, workspace) if has_goldens(configured, workspace) else None
    if discovery:
        for project in configured.projects:
            schema = load_schema((), workspace.disk, project.schema, workspace)
            guarded = map(
                schema.source_path, (names.subject_of(p) for p in schema.digests if p.startswith(names.FILES))
            )
            discovery.left_out |= dict.fromkeys(filter(None, guarded), "guarded already")
    if discovery is None or not discovery.paths:
        projects = [project._replace(given_sources=()) for project in settings.projects]
        everything = (
            os.path.join(settings.project, name)
            for name in workspace.disk.folder(settings.project).listing(".proto", "ignored")
        )
        notes = [f"{shown(path)} is left as it is", *outside_sources(everything, settings, workspace)]
        return start_guarding(projects, None, notes, workspace)
    entries, schemas, notes = plan_for(discovery, settings, workspace)
    entries = [entry | {key: value for key, value in flags.items() if key not in DISCOVERED_KEYS} for entry in entries]
    before = workspace.disk.read(path)
    content = text.decode(before)
    scope = "tool.apigold." if "apigold" in tomllib.loads(content).get("tool", {}) else ""
    addition = ("" if content.endswith("\n") else "\n") + toml_of({"projects": entries}, scope)
    added = settings_in(content + addition, path).projects[len(configured.projects) :]
    outcome = start_guarding(added, discovery, notes, workspace, schemas)
    if outcome.report.exit_code:
        return outcome
    write_config(path, content + addition, saved_like=before)
    return outcome._replace(report=replace(outcome.report, rewritten=(relative(path, settings.project),)))
