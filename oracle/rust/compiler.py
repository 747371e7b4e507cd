"""Generates Rust with Debian's prost-build, and has rustc check many packages at a time without producing code."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from oracle.runtimes.programs import DEBIAN_CRATES, TOOLS
from oracle.rust.items import Item, items_in

_CRATE = TOOLS / "rust/generator"
_BUILT = _CRATE / "target/debug"


def generate(sources: Path, packages: list[str], out: Path) -> tuple[list[Item], dict[str, str]]:
    """Build the crate `generated` in `out`. Return its items, and the error of each package that had to be left out."""
    sets = [out / f"{package}.binpb" for package in packages]
    for package, path in zip(packages, sets, strict=True):
        files = sorted(file.relative_to(sources) for file in (sources / package).iterdir())
        _run(TOOLS / "conda/bin/protoc", "--include_imports", "--include_source_info", f"-o{path}", *files, cwd=sources)
    refusals = (line.split("\t") for line in _run(_generator(), *sets, cwd=out).stdout.splitlines())
    faults = {Path(path).stem: reason for path, reason in refusals}
    written = [package for package in packages if package not in faults]
    for package in written:
        (out / f"{package}.rs").touch()  # prost writes no file for a package that declares no type.
    faults |= _check(out, "generated", written)
    # Expanding macros is an unstable feature of rustc, which this variable allows in a stable release.
    expanded = _run(*_rustc(out, "generated"), "-Zunpretty=expanded", cwd=out, RUSTC_BOOTSTRAP="1")
    return items_in(expanded.stdout), faults


def errors_of(callers: Mapping[str, str], generated: Path, folder: Path) -> dict[str, str]:
    """Compile each package's caller against the crate in `generated`, and return the first error of each that fails."""
    folder.mkdir()
    for package, text in callers.items():
        (folder / f"{package}.rs").write_text(text)
    return _check(folder, "callers", list(callers), f"--extern=generated={generated}/libgenerated.rmeta")


def _check(folder: Path, crate: str, modules: list[str], *flags: str) -> dict[str, str]:
    """Check a crate of these modules. One error can hide others, so failing modules are dropped until it compiles."""
    errors: dict[str, str] = {}
    while True:
        lines = [f"pub mod {module};\n" for module in modules if module not in errors]
        (folder / f"{crate}.rs").write_text("".join(lines))
        done = _run(*_rustc(folder, crate), "--emit=metadata", "--error-format=json", *flags, cwd=folder, check=False)
        if not done.returncode:
            return errors
        known = len(errors)
        for error in map(json.loads, done.stderr.splitlines()):
            for span in error["spans"] if error["level"] == "error" else ():
                if span["is_primary"] and (module := Path(span["file_name"]).stem) in modules:
                    errors.setdefault(module, error["message"])
        if len(errors) == known:
            raise RuntimeError(done.stderr)


def _rustc(folder: Path, crate: str) -> list[object]:
    libraries = [
        f"--extern={name}={max(_BUILT.glob(f'deps/lib{name}-*.rlib'), key=os.path.getmtime)}"
        for name in ("prost", "prost_types")
    ]
    flags = ("--edition=2021", "--crate-type=lib", "--cap-lints=allow", f"-Ldependency={_BUILT}/deps")
    return ["rustc", *flags, *libraries, folder / f"{crate}.rs"]


@cache
def _generator() -> Path:
    shutil.copytree(Path(__file__).with_name("generator"), _CRATE, dirs_exist_ok=True)
    _run("cargo", "build", "--offline", *(f"--config={setting}" for setting in DEBIAN_CRATES), cwd=_CRATE)
    return _BUILT / "generate"


def _run(*command: object, cwd: Path, check: bool = True, **variables: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    if check and done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return done
