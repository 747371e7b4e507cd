"""Declares the commands and their flags, and parses the command line."""

import argparse
import os
import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

from apigold import __version__
from apigold.base.errors import ApigoldError, did_you_mean
from apigold.project.settings import SETTINGS, Setting
from apigold.report import FORMATS

COMMANDS = {
    "check": "compare the schema with the goldens, or with --update regenerate them (the default command)",
    "diff": "compare any two sources; no goldens are needed",
    "dump": "print the golden of one message",
    "history": "find the numbers that the git log retired or reused",
    "init": "write a config and first goldens, and show the hook and CI snippets",
    "rules": "list the rules, or explain one",
}
_EPILOG = """\
A SOURCE is a folder of .proto or _pb2.py files, one such file, a descriptor set (- is stdin), a wheel, a jar,
py:MODULE, goldens, git:REF or git:REF:PATH. With none, it is the config's `sources`, or else the whole project.

exit codes:
  0 nothing fails   1 an error finding   2 could not check   3 goldens are stale: run --update"""


class Flag(NamedTuple):
    """Declares a flag and the commands that accept it.

    A flag without `metavar` takes no value. `dest` overrides the name of its attribute in the parsed arguments.
    """

    names: str
    commands: tuple[str, ...]
    help: str
    metavar: str = ""
    repeatable: bool = False
    choices: Sequence[str] | None = None
    dest: str = ""

    @property
    def attribute(self) -> str:
        return self.dest or self.names.split()[-1].removeprefix("--").replace("-", "_")


def _flag_of(setting: Setting) -> Flag:
    spec, default = setting.spec, setting.default
    said = f"{spec.help} (default: {default})" if default else spec.help
    return Flag(spec.flags, spec.commands, said, spec.metavar, isinstance(default, tuple | dict), dest=setting.name)


_CHECK, _REPORTING, _EVERY = ("check",), ("check", "diff", "history"), tuple(COMMANDS)
_WITH_A_SCHEMA = ("check", "diff", "dump", "history", "init")
FLAGS = [
    Flag("--update", ("check", "history"), "write the goldens and the ledger; refuses while there are errors"),
    Flag("--accept", _CHECK, "with --update: take today's errors as intended", "REASON"),
    Flag("--only", _CHECK, "with --accept: just the edits of this symbol, file or rule", "GLOB", repeatable=True),
    Flag("--no-against", _CHECK, "ignore the config's `against` in this run"),
    Flag("--staged", _CHECK, "judge git's index; against HEAD unless --against is set"),
    Flag("--hook", _CHECK, "--staged while git is making a commit, else the working tree"),
    Flag("--changed", _CHECK, "compile only what differs from the base, and what that can affect"),
    Flag("--fix", ("check", "history"), "repair the .proto files; in history, reserve what the log retired"),
    Flag("--diff", _CHECK, "with --fix: print the repairs as a patch, and write nothing"),
    Flag("--since", ("history",), "read only the commits after this one", "REF"),
    Flag("--blocked", ("history",), "list the past commits that today's settings would have stopped"),
    Flag("--release", ("diff",), "fail if this version of NEW promises more than the change keeps", "VERSION"),
    Flag("--message", ("dump",), "the message to print", "FULL.NAME"),
    *(_flag_of(setting) for setting in SETTINGS.values() if setting.spec.flags),
    Flag("--format", _REPORTING, f"for stdout: {', '.join(FORMATS)}", "FORMAT", choices=FORMATS),
    Flag("--format", ("rules",), "for stdout", "text|json|markdown", choices=("text", "json", "markdown")),
    Flag("--report", _REPORTING, "also write this report", "FORMAT=FILE", repeatable=True),
    Flag("--config", _WITH_A_SCHEMA, "the config, if not the nearest apigold.toml or pyproject.toml", "FILE"),
    Flag("--no-cache", _WITH_A_SCHEMA, "neither read nor write the cache"),
    Flag(
        "--color", _EVERY, "default: on a terminal, unless NO_COLOR is set", "WHEN", choices=("auto", "always", "never")
    ),
    Flag("-q --quiet", _EVERY, "one line for each error, and nothing on success"),
    Flag("-v --verbose", _EVERY, "also list compatible changes, and show how goldens are stale"),
]
_BY_NAME = {name: flag for flag in reversed(FLAGS) for name in flag.names.split()}
_NEVER_A_REPORT = (".proto", ".pbtxt", ".toml")
_TOP_LEVEL_FLAGS = ("-h", "--help", "--version")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # A fixed width saves time: without one, argparse imports shutil in every run to measure the terminal.
        formatter = partial(argparse.RawDescriptionHelpFormatter, max_help_position=32, width=116)
        super().__init__(formatter_class=formatter, allow_abbrev=False, **settings)
        self.add_argument("--version", action="version", version=f"apigold {__version__}")

    def error(self, message: str) -> NoReturn:
        if wrong := re.match(r"argument (\S+): invalid choice: '(.*?)'", message):
            message += did_you_mean(wrong[2], _BY_NAME[wrong[1]].choices or ())
        raise ApigoldError(message)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the command line into a namespace that has an attribute for every flag of every command.

    The attribute `operands` holds the positional arguments: the sources, or the rule to explain.
    """
    words = _normalized(argv)
    named = _named_command(words)
    if named:
        words.insert(0, words.pop(_first_operand(words)))
    elif not words or words[0] not in _TOP_LEVEL_FLAGS:
        words.insert(0, "check")
    arguments, left_over = _parser(named or "check").parse_known_args(words)
    # argparse treats positional arguments that follow a flag as unknown, so add them back.
    arguments.operands += [word for word in left_over if not _is_flag(word)]
    for name in (word.partition("=")[0] for word in left_over if _is_flag(word)):
        if name in _BY_NAME:
            owner = _BY_NAME[name].commands[0]
            raise ApigoldError(f"{name} belongs to `apigold {owner}`, not to `apigold {arguments.command}`")
        raise ApigoldError(f"unknown flag {name}{did_you_mean(name, [*_BY_NAME, *_TOP_LEVEL_FLAGS])}")
    _check_combination(arguments, named)
    return arguments


def report_files(argv: Sequence[str]) -> list[str]:
    """List the files that `--report` names. This works even on a command line that does not parse."""
    reports = [
        word.removeprefix("--report=")
        for before, word in pairwise(["", *argv])
        if before == "--report" or word.startswith("--report=")
    ]
    named = (report.partition("=") for report in reports)
    return [file for format_name, _, file in named if format_name in FORMATS and not file.endswith(_NEVER_A_REPORT)]


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _first_operand(words: Sequence[str]) -> int:
    """Return the index of the first word that is neither a flag nor a flag's value, or `len(words)` if none is."""
    index = 0
    while index < len(words) and _is_flag(words[index]):
        takes_a_value = words[index] in _BY_NAME and _BY_NAME[words[index]].metavar
        index += 2 if takes_a_value else 1
    return min(index, len(words))


def _named_command(words: Sequence[str]) -> str | None:
    """Return the command, which may follow flags, or None if the command line names none."""
    index = _first_operand(words)
    return words[index] if index < len(words) and words[index] in COMMANDS else None


def _normalized(argv: Sequence[str]) -> list[str]:
    """Rewrite the words that argparse would misread.

    A path that starts with a dash, such as the golden `-foo.pbtxt`, gets `./`. A bare `--color` becomes
    `--color=always`.
    """
    words: list[str] = []
    for index, word in enumerate(argv):
        if word == "--":
            return words + [f"./{path}" if _is_flag(path) else path for path in argv[index + 1 :]]
        if word == "--color" and not {"auto", "always", "never"}.intersection(argv[index + 1 : index + 2]):
            word = "--color=always"
        is_path = _is_flag(word) and word not in (*_BY_NAME, "-h") and os.path.exists(word)
        words.append(f"./{word}" if is_path else word)
    return words


def _parser(command: str) -> argparse.ArgumentParser:
    """Build the argument parser. Only `command` gets its flags, since adding all the others would slow every run."""
    top = _Parser(
        prog="apigold",
        usage="%(prog)s [COMMAND] [options]",
        description="Guards protobuf schemas with goldens. `apigold COMMAND --help` lists a command's flags.",
        epilog=_EPILOG,
    )
    top.set_defaults(**({flag.attribute: None for flag in FLAGS} | {"format": "text"}))
    commands = top.add_subparsers(dest="command", title="commands", metavar="COMMAND", prog="apigold")
    for name, summary in COMMANDS.items():
        operands = {"diff": "OLD NEW", "rules": "[RULE]"}.get(name, "[SOURCE...]")
        epilog = None if name == "rules" else _EPILOG
        parser = commands.add_parser(
            name, help=summary, description=summary, usage=f"%(prog)s {operands} [options]", epilog=epilog
        )
        if name == command:
            parser.add_argument("operands", nargs="*", help=argparse.SUPPRESS)
            _add_flags(parser, name)
    if command == "check":  # `check` is the default command, so the bare `--help` shows its flags.
        _add_flags(top, command)
    return top


def _add_flags(parser: argparse.ArgumentParser, command: str) -> None:
    for flag in FLAGS:
        if command not in flag.commands:
            continue
        common: dict[str, Any] = {"dest": flag.attribute, "help": flag.help, "default": argparse.SUPPRESS}
        if flag.metavar:
            action = "append" if flag.repeatable else "store"
            parser.add_argument(
                *flag.names.split(), action=action, metavar=flag.metavar, choices=flag.choices, **common
            )
        else:
            parser.add_argument(*flag.names.split(), action="store_true", **common)


def _check_combination(arguments: argparse.Namespace, named: str | None) -> None:
    """Refuse flags and operands that parse one by one, but make no sense together."""
    operands = arguments.operands
    if operands and not named:
        is_source = os.path.exists(operands[0]) or ":" in operands[0]
        hint = "" if is_source else did_you_mean(operands[0], [*COMMANDS, "--update", "--fix", "--help", "--version"])
        raise ApigoldError(
            f"unknown command {operands[0]}{hint or f'; for a source, write `apigold check {operands[0]}`'}"
        )
    if named == "diff" and len(operands) != 2:
        raise ApigoldError(f"diff takes two sources, OLD and NEW, but was given {len(operands)}")
    if named == "rules" and len(operands) > 1:
        raise ApigoldError("rules takes at most one rule")
    if named == "dump" and arguments.message is None:
        raise ApigoldError("dump needs --message FULL.NAME")
    if arguments.blocked and (arguments.update or arguments.fix):
        raise ApigoldError("--blocked only lists commits; run --update without it")
    if arguments.blocked and (arguments.format not in ("text", "json", "markdown") or arguments.report):
        raise ApigoldError("--blocked writes to standard output, in the format text, json or markdown")
    if named == "history" and not arguments.blocked and (arguments.level or arguments.direction or arguments.languages):
        raise ApigoldError("history takes --level, --direction and --language only with --blocked")
    if arguments.against and arguments.no_against:
        raise ApigoldError("--against and --no-against contradict each other")
    if arguments.changed and (arguments.update or arguments.fix):
        raise ApigoldError("--changed only checks; run --update and --fix without it")
    if arguments.accept is not None and not arguments.update:
        raise ApigoldError("--accept needs --update")
    if arguments.only and arguments.accept is None:
        raise ApigoldError("--only needs --update --accept REASON")
    if arguments.fix and (arguments.staged or arguments.hook or arguments.accept is not None):
        raise ApigoldError("--fix edits the working tree, and cannot be combined with --staged, --hook or --accept")
    if arguments.fix and named == "history" and not arguments.update:
        raise ApigoldError("history --fix needs --update")
    if arguments.diff and not arguments.fix:
        raise ApigoldError("--diff needs --fix; to compare two sources, use `apigold diff OLD NEW`")
    if arguments.diff and (arguments.update or arguments.report or arguments.format != "text"):
        raise ApigoldError("--diff only prints a patch, and cannot be combined with --update, --format or --report")
    for report in arguments.report or ():
        format_name, _, file = report.partition("=")
        if format_name not in FORMATS or not file:
            hint = "" if format_name in FORMATS else did_you_mean(format_name, FORMATS)
            raise ApigoldError(f"--report {report} is not FORMAT=FILE, with one of {', '.join(FORMATS)}{hint}")
        if file == "-":
            raise ApigoldError(f"--report writes a file; for standard output, use --format {format_name}")
        if file.endswith(_NEVER_A_REPORT):
            raise ApigoldError(f"--report {report}: a report is not written over a schema, a golden or a config")
    for alias in arguments.aliases or ():
        if "=" not in alias:
            raise ApigoldError(f"--alias {alias} is not GOLDEN_PREFIX=PACKAGE")
