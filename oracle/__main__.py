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
from apigold.languages.models import MODELS
from oracle import agreement
from oracle.generators import GENERATED_LANGUAGES, WITHOUT_EDITIONS, Generated, generate
from oracle.notation import SIDES
from oracle.schemas import Edit, random_edit


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m oracle", description=__doc__)
    parser.add_argument("languages", nargs="*", default=GENERATED_LANGUAGES, help="the default is all")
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
        code[side] = generate(language, folder / side, list(edits), folder / f"{side}-code")
    problems = [*_about_names(language, code, folder), *_about_edits(language, code, edits, folder)]
    for problem in problems:
        print(f"{language}: {problem}")
    faulty = sum(bool(code[side][package].fault) for side in SIDES for package in edits)
    breaking = sum(bool(agreement.break_in(code, package, language)) for package in edits)
    print(
        f"{language}: {len(problems)} disagreements in {2 * count} schemas ({faulty} with a clash) "
        f"and {count} edits ({breaking} breaking)",
        flush=True,
    )
    return len(problems)


def written_edit(package: str, seed: int, language: str, folder: Path) -> Edit:
    """Write out and return the first random edit that protoc accepts.

    Debian's Java gRPC plugin predates editions, so it is given none. Debian has no tonic, so Rust gets no services.
    """
    rng = random.Random(f"{seed} {package}")
    while True:
        edit = random_edit(package, rng, language not in WITHOUT_EDITIONS, with_edition_services=language != "java")
        if language == "rust" and "\nservice " in "".join(edit.after.values()):
            continue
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


def _about_names(language: str, code: dict[str, dict[str, Generated]], folder: Path) -> Iterator[str]:
    model = next(model for model in MODELS if model.language == language)
    fixed = agreement.fixed_names(code["after"])
    for side in SIDES:
        with agreement.compiled(folder / side) as schema:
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
        agreement.package_of(finding): finding.message
        for finding in report.findings
        if language in finding.languages and finding.rule != "exhaustive-use-broken"
    }
    for package, edit in edits.items():
        broken = agreement.break_in(code, package, language)
        if not code["before"][package].fault and bool(broken) != (package in named):
            verdict = f"missed: {broken}" if broken else f"false alarm: {named[package]}"
            yield f"{package}: writing `{edit.added}`: {verdict}"


if __name__ == "__main__":
    sys.exit(main())
