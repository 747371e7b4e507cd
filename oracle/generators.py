"""Runs the real generators, and compiles their output for the languages whose runtime is installed."""

import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from oracle import python_modules, readers, uncompiled
from oracle.braces import Declared
from oracle.rust import compiler, items

TOOLS = Path(__file__).resolve().parent.parent / ".oracle"
_BIN, _NODE_BIN = TOOLS / "conda/bin", TOOLS / "node_modules/.bin"
_PACKAGE = re.compile(r"\b[pP](\d+)\b")
# Each language has protoc's output flag, the path of its gRPC plugin, and that plugin's options.
_GENERATORS = {
    "java": ("--java_out=", "/usr/bin/grpc_java_plugin", ""),
    "kotlin": ("--kotlin_out=", None, ""),
    "go": ("--go_out=paths=source_relative:", "/usr/bin/protoc-gen-go-grpc", "paths=source_relative:"),
    "cpp": ("--cpp_out=", _BIN / "grpc_cpp_plugin", ""),
    "csharp": ("--csharp_out=base_namespace=:", _BIN / "grpc_csharp_plugin", "base_namespace=:"),
    "python": ("--python_out=", _BIN / "grpc_python_plugin", ""),
    "typescript": ("--es_out=target=ts:", None, ""),
}
# The random edits leave Kotlin out, because its code is incomplete without Java's.
GENERATED_LANGUAGES = (*(language for language in _GENERATORS if language != "kotlin"), "rust")
WITHOUT_EDITIONS = ("go", "rust")  # Debian's generators for these languages predate editions.
_BATCH, _CPP_BATCH = 25, 60
# Every name in this schema contains "zq", so a generated identifier without "zq" is one that every schema gets.
_PLAIN = """syntax = "proto2"; package p0; option go_package = "example.com/p0";
enum ZqEnum { ZQ_A = 0; }
message ZqMessage { oneof zq_oneof { string zq_a = 1; } map<string, ZqEnum> zq_b = 2; extensions 9; message ZqInner {} }
extend ZqMessage { optional int32 zq_c = 9; }
service ZqService { rpc ZqCall(ZqMessage) returns (ZqMessage); }
"""


class Generated(NamedTuple):
    """The code generated for one package. `fault` is the generator's or compiler's error, or "" if there is none."""

    declarations: list[Declared]
    fault: str


def generate(language: str, sources: Path, packages: list[str], out: Path) -> dict[str, Generated]:
    """Generate the code of these packages, and of a plain package `p0` that shows what every schema gets."""
    out.mkdir(parents=True)
    (sources / "p0").mkdir()
    (sources / "p0/zq.proto").write_text(_PLAIN.partition("service")[0] if language == "rust" else _PLAIN)
    packages = ["p0", *packages]
    if language == "rust":
        return _generate_rust(sources, packages, out)
    faults: dict[str, str] = {}
    size = len(packages) if language == "typescript" else _BATCH  # Node starts slowly, so it gets a single batch.
    for start in range(0, len(packages), size):
        faults |= _run_protoc(language, sources, packages[start : start + size], out)
    written = [package for package in packages if package not in faults]
    if language == "python":
        with ProcessPoolExecutor(1) as pool:
            inspected = pool.submit(python_modules.inspect, out, written).result()
        found = {name: Generated(*each) for name, each in inspected.items()}
    else:
        read = getattr(readers, language)
        declared = {name: list(read(out / (name.upper() if language == "csharp" else name))) for name in written}
        if language in _COMPILERS:
            errors = dict(reversed(list(_COMPILERS[language](out, written))))
        else:
            errors = {name: uncompiled.fault_in(declared[name], language) for name in written}
        found = {name: Generated(declared[name], errors.get(name, "")) for name in written}
    return found | {name: Generated([], fault) for name, fault in faults.items()}


def _generate_rust(sources: Path, packages: list[str], out: Path) -> dict[str, Generated]:
    found, faults = compiler.generate(sources, packages, out)
    code = {package: Generated([], faults.get(package, "")) for package in packages}
    for item in found:
        code[item.module[0]].declarations.extend(items.declarations(item))
    return code


def _run(*command: object, cwd: Path, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PATH": f"{_NODE_BIN}{os.pathsep}{os.environ['PATH']}"} | variables
    return subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)


def _run_protoc(language: str, sources: Path, packages: list[str], out: Path) -> dict[str, str]:
    """Generate the packages, and return their errors. One bad file stops protoc, so retry without its package."""
    generator, plugin, options = _GENERATORS[language]
    faults: dict[str, str] = {}
    while pending := [package for package in packages if package not in faults]:
        files = [path.relative_to(sources) for package in pending for path in sorted((sources / package).iterdir())]
        done = _run(_BIN / "protoc", f"{generator}{out}", *files, cwd=sources)
        serving = [file for file in files if "\nservice " in (sources / file).read_text()]
        if not done.returncode and plugin and serving:
            stubs = (f"--plugin=protoc-gen-stubs={plugin}", f"--stubs_out={options}{out}")
            done = _run(_BIN / "protoc", *stubs, *serving, cwd=sources)
        if not done.returncode:
            break
        error = next(line for line in done.stderr.splitlines() if "warning" not in line.lower())
        if not (named := _PACKAGE.search(error)):
            raise RuntimeError(done.stderr)
        faults[f"p{named[1]}"] = error
    return faults


def _errors(done: subprocess.CompletedProcess[str], pattern: str) -> list[tuple[str, str]]:
    """Return the lines of output that match the pattern, each with the name of the package that it mentions."""
    lines = [line for line in (done.stdout + done.stderr).splitlines() if re.search(pattern, line)]
    found = [(f"p{named[1]}", line) for line in lines if (named := _PACKAGE.search(line))]
    if done.returncode and not found:
        raise RuntimeError(done.stdout + done.stderr)
    return found


def _compile_go(out: Path, packages: list[str]) -> Iterator[tuple[str, str]]:
    settings = {
        "GO111MODULE": "off",
        "GOPATH": "/usr/share/gocode",
        "GOCACHE": str(TOOLS / "go-cache"),
        "CGO_ENABLED": "0",
    }
    done = _run(_BIN / "go", "build", "-p=1", "-gcflags=-N -l", "./...", cwd=out, **settings)
    yield from _errors(done, r"\.go:\d+")


def _compile_typescript(out: Path, packages: list[str]) -> Iterator[tuple[str, str]]:
    (out / "node_modules").symlink_to(TOOLS / "node_modules")
    flags = ("--noEmit", "--strict", "--skipLibCheck", "--target", "es2020", "--moduleResolution", "bundler")
    pending = set(packages)
    while pending:  # tsc checks no types while any file has a syntax error, so run it again without those packages.
        files = [path.relative_to(out) for package in pending for path in (out / package).iterdir()]
        errors = _errors(_run("tsc", *flags, "--module", "es2020", *files, cwd=out), "error TS")
        yield from errors
        if not any(re.search(r"TS1\d{3}:", line) for _, line in errors):
            break
        pending -= {package for package, _ in errors}


def _compile_cpp(out: Path, packages: list[str]) -> Iterator[tuple[str, str]]:
    """Compile the headers in batches, since parsing protobuf's own headers takes most of the time.

    Packages with services are batched separately, because gRPC's headers define more macros.
    """
    headers = {package: sorted(path.relative_to(out) for path in (out / package).glob("*.h")) for package in packages}
    serving = [package for package in packages if any((out / package).glob("*.grpc.pb.h"))]
    for group in (serving, [package for package in packages if package not in serving]):
        for start in range(0, len(group), _CPP_BATCH):
            batch = group[start : start + _CPP_BATCH]
            (out / "main.cc").write_text("".join(f'#include "{path}"\n' for name in batch for path in headers[name]))
            flags = ("-std=c++17", "-w", "-fsyntax-only", f"-I{TOOLS}/conda/include", "-I.")
            yield from _errors(_run("g++", *flags, "main.cc", cwd=out), r"^(\./)?p\d+/.*(error|required from here)")


_COMPILERS = {"go": _compile_go, "typescript": _compile_typescript, "cpp": _compile_cpp}
