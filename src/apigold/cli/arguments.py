"""The commands and their flags."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NoReturn

from apigold import __version__
from apigold.config import CHOICES
from apigold.errors import ApigoldError, did_you_mean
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

_SCHEMA = ("check", "diff", "dump", "history", "init")
_JUDGING, _REPORTING = ("check", "diff", "init"), ("check", "diff", "history")
_FLAG, _LIST = {"action": "store_true", "default": None}, {"action": "append"}

# The names of each flag, the commands that take it, and the rest of what argparse needs.
FLAGS: list[tuple[str, tuple[str, ...], dict[str, Any]]] = [
    (
        "--update",
        ("check", "history"),
        {**_FLAG, "help": "write the goldens and the ledger; refuses while there are errors"},
    ),
    ("--accept", ("check",), {"metavar": "REASON", "help": "with --update: take today's errors as intended"}),
    (
        "--against",
        ("check",),
        {"metavar": "REF", "help": "judge against the goldens at the merge base of REF and HEAD"},
    ),
    ("--no-against", ("check",), {**_FLAG, "help": "ignore the config's `against` in this run"}),
    ("--staged", ("check",), {**_FLAG, "help": "judge git's index; against HEAD unless --against is set"}),
    ("--hook", ("check",), {**_FLAG, "help": "--staged while git is making a commit, else the working tree"}),
    ("--fix", ("check",), {**_FLAG, "help": "add the missing `reserved` statements to the .proto files"}),
    ("--message", ("dump",), {"metavar": "FULL.NAME", "required": True, "help": "the message to print"}),
    ("--goldens", _SCHEMA, {"metavar": "DIR", "help": "where the goldens live (default: goldens)"}),
    (
        "-I --import-path",
        _SCHEMA,
        {**_LIST, "dest": "import_paths", "metavar": "DIR", "help": "also look up imports here"},
    ),
    ("--include", _SCHEMA, {**_LIST, "metavar": "GLOB", "help": "guard only these files, by import name"}),
    ("--exclude", _SCHEMA, {**_LIST, "metavar": "GLOB", "help": "do not guard these files"}),
    ("--level", _JUDGING, {"choices": CHOICES["level"], "help": "fail on breaks up to this level (default: source)"}),
    (
        "--direction",
        _JUDGING,
        {"choices": CHOICES["direction"], "help": "backward is old data, new reader (default: both)"},
    ),
    (
        "--alias",
        _SCHEMA,
        {**_LIST, "metavar": "GOLDEN_PREFIX=PACKAGE", "help": "goldens named PREFIX.X describe PACKAGE.X"},
    ),
    ("--existing-only", _JUDGING, {**_FLAG, "help": "check and refresh the goldens that exist, and create none"}),
    ("--format", _REPORTING, {"choices": FORMATS, "metavar": "FORMAT", "help": f"for stdout: {', '.join(FORMATS)}"}),
    ("--format", ("rules",), {"choices": ("text", "json", "markdown"), "help": "for stdout"}),
    ("--report", _REPORTING, {**_LIST, "metavar": "FORMAT=FILE", "help": "also write this report"}),
    ("--config", _SCHEMA, {"metavar": "FILE", "help": "the config, if not the nearest apigold.toml or pyproject.toml"}),
    ("--no-cache", _SCHEMA, {**_FLAG, "help": "neither read nor write the cache"}),
    (
        "--color",
        (*COMMANDS,),
        {"choices": ("auto", "always", "never"), "help": "default: on a terminal, unless NO_COLOR is set"},
    ),
    ("-q --quiet", (*COMMANDS,), {**_FLAG, "help": "one line for each error, and nothing on success"}),
    ("-v --verbose", (*COMMANDS,), {**_FLAG, "help": "also list compatible changes, and show how goldens are stale"}),
]
_DEFAULTS = {settings.get("dest") or names.split()[-1][2:].replace("-", "_"): None for names, _, settings in FLAGS} | {
    "format": "text"
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        import re

        if wrong := re.match(r"argument (\S+): invalid choice: '(.*?)'", message):
            message += did_you_mean(wrong[2], self._option_string_actions[wrong[1]].choices or ())
        raise ApigoldError(message)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Every flag is an attribute, whatever the command; `operands` are the sources or the rule."""
    words = _normalized(argv)
    named = words[0] if words and words[0] in COMMANDS else None
    command = named or "check"
    start = argparse.Namespace(**_DEFAULTS, command=command)
    arguments, unknown = _parser(command, named is not None).parse_known_args(words[bool(named) :], start)
    # argparse leaves over the operands that follow a flag.
    arguments.operands = (arguments.operands or []) + [word for word in unknown if word == "-" or word[:1] != "-"]
    if not named and arguments.operands and (late := arguments.operands[0]) in COMMANDS:
        index = max(index for index, word in enumerate(words) if word == late)
        return parse([late, *words[:index], *words[index + 1 :]])
    for flag in (word.partition("=")[0] for word in unknown if word != "-" and word[:1] == "-"):
        known = {name: commands for names, commands, _ in FLAGS for name in names.split()}
        if flag in known:
            raise ApigoldError(f"{flag} belongs to `apigold {known[flag][0]}`, not to `apigold {command}`")
        raise ApigoldError(f"unknown flag {flag}{did_you_mean(flag, [*known, '--help', '--version'])}")
    _check_combination(arguments, named)
    return arguments


def _normalized(argv: Sequence[str]) -> list[str]:
    """A path may start with a dash, as the golden of a message with no package does. `--color` alone is `always`."""
    flags = {name for names, _, _ in FLAGS for name in names.split()} | {"-", "--", "-h"}
    words: list[str] = []
    for index, word in enumerate(argv):
        if word == "--":
            return words + [f"./{path}" if path[:1] == "-" and path != "-" else path for path in argv[index + 1 :]]
        if word == "--color" and not {"auto", "always", "never"}.intersection(argv[index + 1 : index + 2]):
            word = "--color=always"
        words.append(f"./{word}" if word[:1] == "-" and word not in flags and os.path.exists(word) else word)
    return words


def _parser(command: str, is_named: bool) -> argparse.ArgumentParser:
    operands = {"diff": "OLD NEW", "rules": "[RULE]"}.get(command, "[SOURCE...]")
    overview = "Guards protobuf schemas with goldens.\n\ncommands:\n" + "".join(
        f"  {c:<9}{t}\n" for c, t in COMMANDS.items()
    )
    parser = _Parser(
        prog=f"apigold {command}" if is_named else "apigold",
        usage=f"%(prog)s {operands if is_named else '[COMMAND]'} [options]",
        description=COMMANDS[command] if is_named else overview,
        epilog=None if command == "rules" else _EPILOG,
        # With no width, argparse imports shutil to ask the terminal, in every run.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=32, width=116),
        allow_abbrev=False,
    )
    parser.add_argument("operands", nargs="*", help=argparse.SUPPRESS)
    for names, commands, settings in FLAGS:
        if command in commands:
            parser.add_argument(*names.split(), **settings)
    parser.add_argument("--version", action="version", version=f"apigold {__version__}")
    return parser


def _check_combination(arguments: argparse.Namespace, named: str | None) -> None:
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
    if arguments.against and arguments.no_against:
        raise ApigoldError("--against and --no-against contradict each other")
    if arguments.accept is not None and not arguments.update:
        raise ApigoldError("--accept needs --update")
    if arguments.fix and (arguments.staged or arguments.hook or arguments.accept is not None):
        raise ApigoldError("--fix edits the working tree, and cannot be combined with --staged, --hook or --accept")
    for report in arguments.report or ():
        format_name, _, file = report.partition("=")
        if format_name not in FORMATS or not file:
            hint = "" if format_name in FORMATS else did_you_mean(format_name, FORMATS)
            raise ApigoldError(f"--report {report} is not FORMAT=FILE, with one of {', '.join(FORMATS)}{hint}")
        if file == "-":
            raise ApigoldError(f"--report writes a file; for standard output, use --format {format_name}")
        if file.endswith((".proto", ".pbtxt", ".toml")):
            raise ApigoldError(f"--report {report}: a report is not written over a schema, a golden or a config")
    for alias in arguments.alias or ():
        if "=" not in alias:
            raise ApigoldError(f"--alias {alias} is not GOLDEN_PREFIX=PACKAGE")
