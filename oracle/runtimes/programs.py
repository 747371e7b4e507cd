"""Builds and runs one reader program for each runtime.

A program takes one job on each line, in tab-separated columns: the path of a descriptor set, a message's name, the
mode, the data in hex, and the name of a field or nothing. It answers `rejected`, or two messages in hex: what it read,
without unknown fields, and a message that holds only the named field's default, if that field was unset.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(__file__).resolve().parents[2] / ".oracle"
BUILD = TOOLS / "runtimes"
_SOURCES, _CONDA = Path(__file__).with_name("readers"), TOOLS / "conda"
_JARS = ":".join(f"/usr/share/java/{name}.jar" for name in ("protobuf", "protobuf-util", "gson", "guava"))
DEBIAN_CRATES = ('source.crates-io.replace-with="debian"', 'source.debian.directory="/usr/share/cargo/registry"')
_DEBIAN_PACKAGES = {"go": "golang-google-protobuf-dev", "java": "libprotobuf-java", "rust": "librust-prost-dev"}


class Job(NamedTuple):
    """`mode` is `wire`, `json`, `strict-json`, `text`, `any` or `mask`."""

    schema: Path
    type: str
    mode: str
    data: bytes
    defaulted_field: str
    uses_editions: bool
    has_closed_enum_map: bool


def can_read(runtime: str, job: Job) -> bool:
    """Of these versions only C++ knows editions, and prost reads nothing but binary messages."""
    if runtime == "java" and job.has_closed_enum_map:
        return False  # A dynamic message keeps an entry with an undeclared number, which generated code drops.
    return runtime == "cpp" or (not job.uses_editions and (runtime != "rust" or job.mode == "wire"))


def version(runtime: str) -> str:
    if runtime == "cpp":
        return next(_CONDA.glob("conda-meta/libprotobuf-[0-9]*")).name.split("-")[1]
    return _run("dpkg-query", "--show", "--showformat=${source:Upstream-Version}", _DEBIAN_PACKAGES[runtime])


def answers(runtime: str, jobs: Sequence[Job]) -> list[str]:
    lines = "".join(f"{job.schema}\t{job.type}\t{job.mode}\t{job.data.hex()}\t{job.defaulted_field}\n" for job in jobs)
    command = _rust(jobs) if runtime == "rust" else {"go": _go, "cpp": _cpp, "java": _java}[runtime]()
    return _run(*command, stdin=lines).splitlines()


def _run(*command: object, stdin: str = "", **variables: str) -> str:
    words = ["nice", *map(str, command)]
    done = subprocess.run(words, cwd=BUILD, env=os.environ | variables, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def _go() -> list[object]:
    settings = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "GOCACHE": f"{TOOLS}/go-cache", "CGO_ENABLED": "0"}
    _run(_CONDA / "bin/go", "build", "-p=1", "-gcflags=all=-N -l", "-o", "read-go", _SOURCES / "read.go", **settings)
    return [BUILD / "read-go"]


def _cpp() -> list[object]:
    program, source, libraries = BUILD / "read-cpp", _SOURCES / "read.cc", _CONDA / "lib"
    if not program.exists() or program.stat().st_mtime < max(source.stat().st_mtime, libraries.stat().st_mtime):
        linking = (f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-Wl,--copy-dt-needed-entries", "-lprotobuf")
        _run("g++", "-std=c++17", "-w", "-DNDEBUG", f"-I{_CONDA}/include", source, "-o", program, *linking)
    return [program]


def _java() -> list[object]:
    return ["java", "-XX:TieredStopAtLevel=1", "-cp", _JARS, _SOURCES / "Read.java"]


def _rust(jobs: Sequence[Job]) -> list[object]:
    """prost needs generated code, so the jobs are compiled into the program."""
    crate = BUILD / "prost"
    shutil.copytree(_SOURCES / "prost", crate, dirs_exist_ok=True)
    schemas = crate / "schemas"
    shutil.rmtree(schemas, ignore_errors=True)
    schemas.mkdir()
    lines = []
    for schema in dict.fromkeys(job.schema for job in jobs):
        shutil.copy(schema, schemas)
        lines.append(f'mod {schema.stem} {{ include!(concat!(env!("OUT_DIR"), "/{schema.stem}/all.rs")); }}')
    (crate / "jobs.rs").write_text("\n".join([*lines, "fn main() {", *map(_rust_call, jobs), "}"]))
    flags = [f"--config={setting}" for setting in DEBIAN_CRATES]
    variables = {"SCHEMAS": str(schemas), "JOBS": str(crate / "jobs.rs")}
    _run("cargo", "build", "--offline", "-j1", *flags, f"--manifest-path={crate}/Cargo.toml", **variables)
    return [crate / "target/debug/read"]


def _rust_call(job: Job) -> str:
    *scopes, name = job.type.split(".")
    modules = [re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", scope).lower() for scope in scopes]
    field = f"r#{job.defaulted_field}"
    copy = f"if from.{field}.is_none() {{ to.{field} = Some(from.{field}().into()) }}" if job.defaulted_field else ""
    return f"read::<{'::'.join([job.schema.stem, *modules, name])}>(&{list(job.data)}, |from, to| {{ {copy} }});"
