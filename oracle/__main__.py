"""For each language: generate code before and after many random edits, and list where apigold is wrong about it."""

import argparse
import os
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grpc_tools import protoc

import apigold
from apigold.engine.golden_diff import Scope, diff_goldens
from apigold.engine.golden_view import views_of
from apigold.languages import LANGUAGES
from apigold.languages.models import MODELS
from apigold.loading.load import load_schema
from apigold.project.settings import SchemaSettings
from apigold.project.workspace import Workspace
from apigold.schema.index import Schema
from oracle import agreement
from oracle.generators import Generated, generate
from oracle.schemas import Edit, random_edit

SIDES = ("before", "after")
# Every name in this schema contains "zq", so a generated identifier without "zq" is one that every schema gets.
PLAIN = """syntax = "proto2"; package p0; option go_package = "example.com/p0";
enum ZqEnum { ZQ_A = 0; }
message ZqMessage { oneof zq_oneof { string zq_a = 1; } map<string, ZqEnum> zq_b = 2; extensions 9; message ZqInner {} }
extend ZqMessage { optional int32 zq_c = 9; }
service ZqService { rpc ZqCall(ZqMessage) returns (ZqMessage); }
"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m oracle", description=__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES, help=f"some of {', '.join(LANGUAGES)}")
    parser.add_argument("--edits", type=int, default=500, help="each has two schemas")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the schemas and the generated code in")
    arguments = parser.parse_args()
    wrong = 0
    for language in arguments.languages:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)).resolve() / language
            wrong += check(language, arguments.edits, arguments.seed, folder)
    return 1 if wrong else 0


def check(language: str, count: int, seed: int, folder: Path) -> int:
    edits = {f"p{number}": written_edit(f"p{number}", seed, language, folder) for number in range(1, count + 1)}
    code = {}
    for side in SIDES:
        _write({"p0/zq.proto": PLAIN}, folder / side)
        code[side] = generate(language, folder / side, ["p0", *edits], folder / f"{side}-code")
    problems = [*_about_names(language, code, folder), *_about_edits(language, code, edits, folder)]
    for problem in problems:
        print(f"{language}: {problem}")
    faulty = sum(bool(code[side][package].fault) for side in SIDES for package in edits)
    breaking = sum(bool(_break_in(code, package, language)) for package in edits)
    print(
        f"{language}: {len(problems)} disagreements in {2 * count} schemas ({faulty} with a clash) "
        f"and {count} edits ({breaking} breaking)",
        flush=True,
    )
    return len(problems)


def written_edit(package: str, seed: int, language: str, folder: Path) -> Edit:
    """Write out and return the first random edit that protoc accepts.

    Debian's Go generator and Java gRPC plugin predate editions, so they are given none.
    """
    rng = random.Random(f"{seed} {package}")
    while True:
        edit = random_edit(package, rng, with_editions=language != "go", with_edition_services=language != "java")
        has_old_plugin = language == "go" or (language == "java" and "\nservice " in "".join(edit.after.values()))
        if has_old_plugin and any(map(_has_names_alike, edit.after.values())):
            continue
        if _compiles(edit.after, folder / "trial") and _compiles(edit.before, folder / "trial"):
            _write(edit.before, folder / "before")
            _write(edit.after, folder / "after")
            return edit


def _has_names_alike(text: str) -> bool:
    """Return whether two proto3 fields differ only in case and underscores, which Debian's old plugins reject."""
    names = set(re.findall(r"(\w+) = \d", text))
    return '"proto3"' in text and len({name.lower().replace("_", "") for name in names}) < len(names)


def _write(files: dict[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _compiles(files: dict[str, str], folder: Path) -> bool:
    _write(files, folder)
    stderr = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        return protoc.main(["protoc", f"-I{folder}", f"-o{os.devnull}", *files]) == 0
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _fixed(code: dict[str, dict[str, Generated]]) -> set[str]:
    return {declared.name for declared in code["after"]["p0"].declarations if "zq" not in declared.name.lower()}


def _about_names(language: str, code: dict[str, dict[str, Generated]], folder: Path) -> Iterator[str]:
    model = next(model for model in MODELS if model.language == language)
    fixed = _fixed(code)
    with Workspace(str(folder), use_cache=False) as workspace:
        snapshots = [load_schema([str(folder / side)], workspace.disk, SchemaSettings(), workspace) for side in SIDES]
        for side, view in zip(SIDES, views_of(diff_goldens(*snapshots, Scope())), strict=True):
            schema = Schema(view)
            for package, generated in code[side].items():
                scopes = agreement.modelled(model, schema, package)
                for text in agreement.disagreements(model, scopes, generated, fixed):
                    yield f"{side}/{package}: {text}"


def _about_edits(
    language: str, code: dict[str, dict[str, Generated]], edits: dict[str, Edit], folder: Path
) -> Iterator[str]:
    """Describe each edit for which `apigold diff` misses a break in the real generated code, or reports a false one."""
    report = apigold.diff(folder / "before", folder / "after", languages=[language], cache=False)
    named = {
        re.match(r"p\d+", finding.symbol)[0]: finding.message
        for finding in report.findings
        if language in finding.languages
    }
    for package, edit in edits.items():
        broken = _break_in(code, package, language)
        if not code["before"][package].fault and bool(broken) != (package in named):
            verdict = f"missed: {broken}" if broken else f"false alarm: {named[package]}"
            yield f"{package}: writing `{edit.added}`: {verdict}"


def _break_in(code: dict[str, dict[str, Generated]], package: str, language: str) -> str:
    before, after = code["before"][package], code["after"][package]
    if before.fault:
        return ""
    fixed = _fixed(code)
    was, now = (
        {each._replace(head="") if each.name in fixed else each for each in agreement.public_ones(side, language)}
        for side in (before, after)
    )
    lost = sorted(was - now)
    return after.fault or (f"{'.'.join(lost[0].scope)} loses {lost[0].name}" if lost else "")


if __name__ == "__main__":
    sys.exit(main())
