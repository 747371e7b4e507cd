"""Asks the real generators about edits.txt and samples.txt, and records their answers for `make test` to use."""

import argparse
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from oracle import agreement, notation, recorded
from oracle.generators import TOOLS, generate
from oracle.notation import SIDES
from oracle.rust import callers, compiler

_PROTOC = f"{TOOLS}/conda/bin/protoc --version"
_GRPC = f"basename {TOOLS}/conda/conda-meta/libgrpc-[0-9]*"
_DEBIAN = "dpkg-query --show --showformat='${source:Upstream-Version}'"
# For each language, the tools whose answers are recorded, each with a shell command that prints its version.
_TOOLS = {
    "java": {"protoc": _PROTOC, "grpc-java": f"{_DEBIAN} protobuf-compiler-grpc-java-plugin"},
    "go": {
        "protoc-gen-go": f"{_DEBIAN} protoc-gen-go",
        "protoc-gen-go-grpc": "protoc-gen-go-grpc --version",
        "go": f"{TOOLS}/conda/bin/go version",
    },
    "cpp": {"protoc": _PROTOC, "grpc": _GRPC, "g++": "g++ -dumpfullversion"},
    "csharp": {"protoc": _PROTOC, "grpc": _GRPC},
    "python": {"protoc": _PROTOC, "grpc": _GRPC},
    "typescript": {
        "protoc-gen-es": f"{TOOLS}/node_modules/.bin/protoc-gen-es --version",
        "tsc": f"{TOOLS}/node_modules/.bin/tsc --version",
    },
    "kotlin": {"protoc": _PROTOC},
    "rust": {"prost-build": f"{_DEBIAN} librust-prost-build-dev", "rustc": "rustc --version"},
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m oracle.record", description=__doc__)
    parser.add_argument("languages", nargs="*", default=list(_TOOLS), help=f"some of {', '.join(_TOOLS)}")
    parser.add_argument("--new", action="store_true", help="ask only about schemas that have no recorded answer")
    arguments = parser.parse_args()
    for language in arguments.languages:
        known = recorded.load(language) if arguments.new else {"edits": {}, "samples": {}}
        answers = {"made by": "make record-languages", "versions": dict(_versions(language))}
        for part, ask in (("edits", _breaks), ("samples", _identifiers)):
            schemas = recorded.schemas_for(language, part)
            with tempfile.TemporaryDirectory() as scratch:
                pending = [schema for schema in schemas if schema not in known[part]]
                found = known[part] | (dict(ask(language, pending, Path(scratch))) if pending else {})
            answers[part] = {schema: found[schema] for schema in schemas}
        recorded.path(language).write_text(json.dumps(answers, indent=1) + "\n")


def _versions(language: str) -> Iterator[tuple[str, str]]:
    for tool, command in _TOOLS[language].items():
        printed = subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stdout
        yield tool, re.search(r"\d+(\.\d+)+", printed)[0]


def _breaks(language: str, edits: list[str], folder: Path) -> Iterator[tuple[str, str | None]]:
    """Yield each edit with what it broke: "" for nothing, or None if the code did not compile before the edit."""
    packages = notation.write(edits, folder)
    if language == "rust":
        faults, broken = _rust_breaks(list(packages), folder)
    else:
        code = {side: generate(language, folder / side, list(packages), folder / f"{side}-code") for side in SIDES}
        faults = {package for package in packages if code["before"][package].fault}
        broken = {package: agreement.break_in(code, package, language) for package in packages}
    for package, edit in packages.items():
        # A package's number depends on the other edits of the run, so it is kept out of the record.
        yield edit, None if package in faults else re.sub(rf"(?i){package}(?!\d)", "p", broken.get(package, ""))


def _rust_breaks(packages: list[str], folder: Path) -> tuple[set[str], dict[str, str]]:
    """Write callers of the old code, and compile them against both versions.

    Return the packages whose old code did not compile, and the first error for each of the others.
    """
    before, after = (folder / f"{side}-code" for side in SIDES)
    before.mkdir()
    after.mkdir()
    old_items, old_faults = compiler.generate(folder / "before", packages, before)
    broken = compiler.generate(folder / "after", packages, after)[1]
    for write, prefix in ((callers.ordinary_caller, ""), (callers.exhaustive_caller, recorded.EXHAUSTIVE_ONLY)):
        sound = [package for package in packages if package not in old_faults and package not in broken]
        texts = {package: write([item for item in old_items if item.module[0] == package]) for package in sound}
        if errors := compiler.errors_of(texts, before, folder / f"{write.__name__}-before"):
            raise RuntimeError(f"callers do not compile against the code that they were written for: {errors}")
        errors = compiler.errors_of(texts, after, folder / f"{write.__name__}-after")
        broken |= {package: prefix + error for package, error in errors.items()}
    return set(old_faults), broken


def _identifiers(language: str, samples: list[str], folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    packages = notation.write(samples, folder)
    code = generate(language, folder / "after", list(packages), folder / "code")
    for package, sample in packages.items():
        if code[package].fault:
            raise RuntimeError(f"{sample} does not compile in {language}: {code[package].fault}")
        yield sample, recorded.spelled(code[package].declarations, package, agreement.fixed_names(code))


if __name__ == "__main__":
    main()
