"""From parsed arguments to the engine, and from its outcome to the streams."""

import os
from argparse import Namespace
from dataclasses import replace

from apigold.cli import remedy, streams
from apigold.config import Settings, load_settings
from apigold.engine.check import check, in_project
from apigold.engine.survey import Request
from apigold.errors import ApigoldError
from apigold.files.git import is_committing
from apigold.outcome import Extra, Outcome
from apigold.report import render
from apigold.store.names import LEDGER
from apigold.workspace import Workspace

_SETTINGS = ("goldens", "import_paths", "include", "exclude", "level", "direction", "against", "existing_only")


def run_command(arguments: Namespace) -> int:
    if arguments.command == "rules":
        return _rules(arguments)
    chosen = {name.replace("_", "-"): getattr(arguments, name) for name in _SETTINGS}
    chosen["aliases"] = dict(alias.split("=", 1) for alias in arguments.alias or ())
    arguments.staged = bool(arguments.staged or (arguments.hook and is_committing()))
    settings = load_settings(arguments.operands, arguments.config, chosen, staged=arguments.staged)
    if arguments.no_against:
        settings = settings._replace(against=None)
    reports = [report.split("=", 1) for report in arguments.report or ()]
    extras: list[Extra] = []
    if "html" in (arguments.format, *(format_name for format_name, _ in reports)):
        extras.append("views")
    if arguments.verbose:
        extras.append("diffs")

    with (
        streams.progress(arguments.quiet) as progress,
        Workspace(settings.project, not arguments.no_cache, progress) as workspace,
    ):
        result = _run(arguments, settings, workspace, extras)
    if isinstance(result, str):
        streams.show(result, as_utf8=True)
        return 0
    for note in result.report.notes:
        streams.tell("note", note)
    style = remedy.style_for(arguments, settings, result)
    streams.show(
        render(arguments.format, result, style._replace(color=streams.has_color(arguments.color))),
        arguments.format != "text",
    )
    for format_name, path in reports:
        _write_report(path, render(format_name, result, style))
    if arguments.command == "init" and not result.report.exit_code and not arguments.quiet:
        from apigold.cli.snippets import snippets

        streams.show(snippets(settings, workspace.top_level), as_utf8=False)
    return result.report.exit_code


def _run(arguments: Namespace, settings: Settings, workspace: Workspace, extras: list[Extra]) -> Outcome | str:
    match arguments.command:
        case "diff":
            from apigold.engine.diff import diff

            return diff(settings, workspace, extras)
        case "dump":
            from apigold.engine.dump import dump

            return dump(arguments.message, settings, workspace)
        case "history":
            from apigold.engine.history import history

            return history(settings, workspace, bool(arguments.update))
        case "init":
            from apigold.engine.init import init

            return init(settings, workspace)
    request, fixed = Request(arguments.staged), None
    if arguments.fix:
        from apigold.engine.fix import fix

        fixed = fix(settings, workspace, extras)
    if not arguments.update:
        return fixed or check(settings, workspace, request, extras)
    from apigold.engine.update import update

    outcome = update(settings, workspace, request, arguments.accept, extras)
    report = outcome.report
    if fixed:
        report = replace(report, rewritten=(*fixed.report.rewritten, *report.rewritten))
    if arguments.staged and is_committing() and not report.exit_code:
        # pre-commit notices a tracked file that a hook changed, but not a new one.
        staged = check(settings, workspace, request).report
        if staged.exit_code:  # With none stale, it is an acceptance that was not added.
            report = replace(report, stale=staged.stale or in_project([LEDGER], settings))
    return outcome._replace(report=report)


def _rules(arguments: Namespace) -> int:
    from apigold.report.rule_reference import render_rules
    from apigold.rules.catalog import all_rules, rule_named

    rules = list(map(rule_named, arguments.operands or all_rules()))
    streams.show(render_rules(rules, arguments.format), as_utf8=arguments.format != "text")
    return 0


def _write_report(path: str, content: str) -> None:
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(content)
    except OSError as error:
        raise ApigoldError(f"{path}: cannot write the report: {error.strerror}") from error
