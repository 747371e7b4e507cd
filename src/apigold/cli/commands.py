"""Runs the command that the parsed arguments name, and prints its result."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from apigold.base.errors import ApigoldError
from apigold.cli import remedy, streams
from apigold.commands import hook, open_project
from apigold.commands.projects import check_each, chosen_projects, for_each
from apigold.engine.evaluation import Request
from apigold.engine.outcome import LEFT_OUT, Outcome
from apigold.files.git.repository import is_committing
from apigold.project.config import load_settings
from apigold.project.settings import Settings, settings_with_flags
from apigold.project.workspace import Extra, Workspace
from apigold.report import render
from apigold.report.formats import text
from apigold.report.wording import REGENERATE, escape_ci_commands, printable


def run_command(arguments: Namespace) -> int:
    """Run the command, print its result and return the exit code."""
    if arguments.command == "rules":
        from apigold.report.rule_reference import render_rules

        streams.show(render_rules(arguments.operands, arguments.format), as_utf8=arguments.format != "text")
        return 0
    arguments.staged = bool(arguments.staged or (arguments.hook and is_committing()))
    settings = _settings(arguments)
    reports = [report.split("=", 1) for report in arguments.report or ()]
    extras: list[Extra] = []
    formats = (arguments.format, *(format_name for format_name, _ in reports))
    if "html" in formats:
        extras.append("views")
    if "sarif" in formats:
        extras.append("fixes")
    if arguments.verbose:
        extras.append("diffs")
    if arguments.diff:
        return _show_patch(arguments, settings)

    with (
        streams.progress(arguments.quiet) as progress,
        open_project(settings, not arguments.no_cache, progress) as workspace,
    ):
        workspace.extras = extras
        if set(formats) == {"text"} and not arguments.verbose:
            workspace.groups_to_prove = text.groups_to_prove
        notes: list[str] = []
        if (arguments.hook or _is_in_commit(arguments)) and not arguments.against:
            settings, notes = hook.with_reachable_bases(settings, workspace)
            if notes:  # The command that the report suggests must use the same bases.
                arguments.against = list(settings.git.against or ["HEAD"])
        result = _run(arguments, settings, workspace, notes)
    if isinstance(result, str):
        for note in notes:
            streams.show_message("note", note)
        streams.show(result, as_utf8=True)
        return 0
    result = result.with_notes(notes)
    for note in result.report.notes:
        streams.show_message("note", note)
    projects = chosen_projects(settings) if arguments.command == "check" else [settings]
    style = remedy.style_for(arguments, settings, result, workspace)._replace(projects=projects)
    colored = style._replace(color=streams.has_color(arguments.color))
    streams.show(render(arguments.format, result, colored), as_utf8=arguments.format != "text")
    for format_name, path in reports:
        _write_report(path, render(format_name, result, style))
    if arguments.command == "init" and not result.report.exit_code and not arguments.quiet:
        from apigold.cli.snippets import snippets

        streams.show(snippets(settings, workspace), as_utf8=False)
    if result.summary:
        _show_summary(result.summary, bool(arguments.quiet))
    return result.report.exit_code


def _show_patch(arguments: Namespace, settings: Settings) -> int:
    """Run `--fix --diff`. Only the patch goes to standard output, so that it can be piped to `git apply`."""
    from apigold.commands.fix import draft_repairs, patch_of

    with (
        streams.progress(arguments.quiet) as progress,
        open_project(settings, not arguments.no_cache, progress) as workspace,
    ):
        draft, errors_left = draft_repairs(settings, workspace)
    streams.show_bytes(patch_of(draft.files, workspace.top_level or os.getcwd()))
    for repair in () if arguments.quiet else draft.repairs:
        streams.show_message("repair", repair.message)
    for note in draft.notes:
        streams.show_message("note", note)
    if any(repair.renumbered for repair in draft.repairs):
        streams.show_message("note", REGENERATE)
    for message in errors_left:
        streams.show_message("left to do", message)
    return 1 if draft.files or errors_left else 0


def _is_in_commit(arguments: Namespace) -> bool:
    return arguments.staged and is_committing()


def _show_summary(summary: Sequence[tuple[str, str]], quiet: bool) -> None:
    """Print the summary of `init`. A quiet run still lists the files that were left unguarded."""
    lines = [
        f"{heading:<10}{escape_ci_commands(printable(said))}\n"
        for heading, said in summary
        if heading == LEFT_OUT or not quiet
    ]
    streams.show("".join(lines if quiet else ["\n", *lines]), as_utf8=False)


def _settings(arguments: Namespace) -> Settings:
    chosen = {}
    for setting in settings_with_flags(arguments.command):
        value = getattr(arguments, setting.name)
        is_table = isinstance(setting.default, dict)
        chosen[setting.name] = dict(item.split("=", 1) for item in value) if is_table and value else value
    if arguments.no_against:
        chosen["against"] = []
    adopting, verbose = arguments.command == "init", bool(arguments.verbose)
    return load_settings(
        arguments.operands, arguments.config, chosen, staged=arguments.staged, adopting=adopting, shows_values=verbose
    )


def _run(arguments: Namespace, settings: Settings, workspace: Workspace, notes: list[str]) -> Outcome | str:
    """Run the command, and print nothing while the progress line is shown. A command that returns text adds to `notes`.

    Only the module of the command in use is imported, to keep the start quick.
    """
    match arguments.command:
        case "diff" if arguments.release is not None:
            from apigold.commands.release_version import diff_for_release

            return diff_for_release(arguments.release, settings, workspace)
        case "diff":
            from apigold.commands.diff import diff_each

            return diff_each(settings, workspace)
        case "dump":
            from apigold.commands.dump import dump

            return dump(arguments.message, settings, workspace)
        case "history" if arguments.blocked:
            from apigold.commands.history.blocked import blocked_commits
            from apigold.report.blocked import render_blocked

            blocked = blocked_commits(settings, workspace, arguments.since)
            notes += blocked.notes
            return render_blocked(blocked, arguments.format, bool(arguments.verbose))
        case "history":
            from apigold.commands.fix import fix_from_history
            from apigold.commands.history import history

            if arguments.fix:
                return fix_from_history(settings, workspace, arguments.since)
            return for_each(settings, lambda each: history(each, workspace, bool(arguments.update), arguments.since))
        case "init":
            from apigold.commands.init import init

            return init(settings, workspace)
    return _check(arguments, settings, workspace)


def _check(arguments: Namespace, settings: Settings, workspace: Workspace) -> Outcome:
    """Run `apigold check`, with `--fix` and then `--update` if those flags are given."""
    request = Request(changed=bool(arguments.changed))
    if not arguments.fix:
        return _check_or_update(arguments, settings, workspace, request)
    from apigold.commands.fix import draft_repairs, save, with_repairs

    draft, _ = draft_repairs(settings, workspace)
    save(draft, workspace)
    return with_repairs(_check_or_update(arguments, settings, workspace, request), draft)


def _check_or_update(arguments: Namespace, settings: Settings, workspace: Workspace, request: Request) -> Outcome:
    if not arguments.update:
        outcome = check_each(settings, workspace, request)
        return hook.without_old_staleness(outcome, settings, workspace) if _is_in_commit(arguments) else outcome
    if _is_in_commit(arguments) and arguments.accept is None:
        # A commit that passes as it is needs no update. An error here may be a damaged golden, which the update mends.
        with suppress(ApigoldError):
            outcome = hook.without_old_staleness(check_each(settings, workspace, request), settings, workspace)
            if not outcome.report.exit_code:
                return outcome
    from apigold.commands.update import Acceptance, update_each

    accept = None if arguments.accept is None else Acceptance(arguments.accept, arguments.only or ())
    outcome = update_each(settings, workspace, request, accept)
    report = outcome.report
    if _is_in_commit(arguments) and not report.exit_code:
        report = hook.until_staged(report, check_each(settings, workspace, request).report, settings, workspace)
    return outcome._replace(report=report)


def _write_report(path: str, content: str) -> None:
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(content)
    except OSError as error:
        raise ApigoldError(f"{path}: cannot write the report: {error.strerror}") from error
