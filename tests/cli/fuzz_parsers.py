"""Feeds damaged and greatly lengthened input to each of apigold's own parsers, under a cap on CPU time and memory.

Usage: fuzz_parsers.py ROUNDS SEED [PARSER...]. It prints each input that stalls or crashes a parser, and then exits 1.
"""

import io
import random
import re
import resource
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

from apigold import ApigoldError
from apigold.base.text_tree import quote
from apigold.base.versions import version_key
from apigold.contracts.nanopb.options import _OptionsFile
from apigold.contracts.patterns.automaton import surely_compiles
from apigold.contracts.validation import cel
from apigold.contracts.validation.domains import Domain
from apigold.files import data_formats, text
from apigold.files.cache import Cache
from apigold.files.disk import DiskTree
from apigold.layout import nanopb, scanning
from apigold.layout.dependencies import jvm
from apigold.layout.dependencies.dependency import BuildFiles
from apigold.layout.dependencies.formats.bazel_workspace import workspace_calls
from apigold.layout.dependencies.formats.gradle_project import GradleProject
from apigold.layout.dependencies.formats.pom import PomLocation, PomReader
from apigold.layout.dependencies.managers import buf, go, pnpm, yarn
from apigold.project import generators
from apigold.project.refs import version_in
from apigold.store import fast_reader, file_summary, golden_format, ledger_files, pins

SECONDS_PER_INPUT, MEMORY_BYTES = 3, 1 << 30
# At this length a linear parser takes milliseconds, and most quadratic ones take longer than the cap.
LENGTHENED_BYTES = 60_000
TREE = DiskTree(Cache(None))
GOLDENS = Path(__file__).parent.parent / "format-1/goldens"
LEDGER = "ledger/varied.-size.pbtxt"


def build_files(path):
    return BuildFiles(TREE, TREE, str(path.parent), [str(path.parent)])


def read_golden(path):
    data = path.read_bytes()
    golden_format.is_foreign(path.name, data, expected=True)
    file_summary.summarize_file(data)
    fast_reader.strings_of("name|type_name", data)
    golden_format.read_golden(path.name, data, "golden")


def read_ledger(path):
    for side in ledger_files._sides_of_conflict(text.decode(path.read_bytes())):
        ledger_files._parsed(LEDGER, side, "ledger")


def read_cel(path):
    for clause in cel.clauses_in({"cel_expression": [quote(text.decode(path.read_bytes()))]}):
        for domain in (Domain("string"), Domain("int64", numbers=((-(2**63), 2**63 - 1),))):
            cel.constraints_of(clause.on_field("a"), domain)
            cel.constraints_of(clause, domain)


def scan_proto(path):
    source = path.read_bytes()
    return scanning.scan_imports(source), list(scanning.declarations(source)), scanning.without_comments(source)


def read_records(path):
    for each in data_formats.FORMATS.values():
        with suppress(data_formats.FramingError):
            list(each.read(io.BytesIO(path.read_bytes())))


def read_version(path):
    version = text.decode(path.read_bytes())
    # A ref's name is a path, so the file system limits its length.
    return version_key(version), jvm.gradle_order(version), version_in(version[:4096])


def read_node_lock(manager, path):
    reader = manager(build_files(path))
    return reader.copies(reader._lock(str(path)), "money")


# Each parser has the name of its file, a function that reads the file, and a valid sample.
PARSERS = {
    "golden": ("varied.-modern.pbtxt", read_golden, (GOLDENS / "varied.-modern.pbtxt").read_text()),
    "ledger": (
        "ledger",
        read_ledger,
        f"<<<<<<< ours\n{(GOLDENS / LEDGER).read_text()}||||||| base\n=======\n>>>>>>> theirs\n",
    ),
    "pin": (
        pins.path_of("a.proto"),
        lambda path: pins.read_pin(TREE.folder(str(path).removesuffix(pins.path_of("a.proto"))), "a.proto"),
        'message A {}\r\n// Pinned by apigold from "money" at version "1.0" as resolved for a1\n',
    ),
    "cel": (
        "rule",
        read_cel,
        "(this > 1 && this.size() < 9 && this in ['a\\'', r'''b'''] && !this.matches(\"^a\")) ? '' : 'no'",
    ),
    "pattern": (
        "pattern",
        lambda path: surely_compiles(text.decode(path.read_bytes())),
        r"^(?P<a>[^\pL[:digit:]a-c]{1,4}|\x{e9}\b(b*)?)+\PN.$",
    ),
    "nanopb": (
        "a.options",
        lambda path: _OptionsFile(nanopb.option_lines(path.read_bytes(), path.name)).options_for("shop.Order.note"),
        '/* a */ shop.*.[mn]ote max_size:16 type:"FT_STATIC" // b\n# c\n',
    ),
    "proto": (
        "a.proto",
        scan_proto,
        'package a; /* b */ import "c\\n.proto"; // d\nmessage M { int32 e = 1 [(f) = { g: 1 }]; }',
    ),
    "records": ("records", read_records, '\x02\x08\x01[{"total": 1, "note": "a"}]\r\n'),
    "version": ("version", read_version, "api/v1.20.3-rc.10+build"),
    "maven": (
        "pom.xml",
        lambda path: PomReader(lambda _: None).read(PomLocation(TREE, str(path), True)),
        "<project><properties><a>${b}${b}</a><b>1&oslash;</b></properties><dependencies><dependency>"
        "<version>[${a}]</version><exclusions><exclusion/></exclusions></dependency></dependencies></project>",
    ),
    "gradle": (
        "build.gradle",
        lambda path: GradleProject(str(path.parent), build_files(path)),
        'apply from: file("a")\nval v = "1" + \'2\\\'\' as String\next.m = [a: "$v"] /* b */\n'
        'repositories { url = uri("c") }\ndependencies { api("g:n:${m.a}") { strictly v.get()!! }\n'
        'api group: \'g\', name: """n""" }\n',
    ),
    "gradle properties": (
        "gradle.properties",
        lambda path: GradleProject(str(path.parent), build_files(path)),
        "# a\n version = 1.0 \n",
    ),
    "gradle catalog": (
        "gradle/libs.versions.toml",
        lambda path: GradleProject(str(path.parent.parent), build_files(path.parent)),
        '[versions]\na = "1"\n[libraries]\nb = { module = "g:n", version.ref = "a" }\n[bundles]\nc = ["b"]\n',
    ),
    "bazel": (
        "MODULE.bazel",
        lambda path: workspace_calls(str(path.parent), TREE),
        'V = "1"\nV = V + V\nnative.bazel_dep(name = "%s" % V, version = "{0}".format([V, 0x1][0]))\n',
    ),
    "go.mod": (
        "go.mod",
        lambda path: go.Go(build_files(path)).declared(),
        'module a\nrequire (\n "b/v2" v2.0.1-rc.1 // c\n)\nreplace b/v2 => d v1.0.0\n',
    ),
    "yarn.lock": (
        "yarn.lock",
        lambda path: read_node_lock(yarn.Yarn, path),
        '# a\n"money@^1", money@npm:b@1:\n  version "1.0.0"\n  resolution: "money@npm:1.0.0"\n',
    ),
    "pnpm-lock.yaml": (
        "pnpm-lock.yaml",
        lambda path: read_node_lock(pnpm.Pnpm, path),
        "importers:\n  .:\n    dependencies:\n      money: {version: 1.0.0}\npackages:\n  'money@1.0.0(a@1)':\n    b: [c]\n",
    ),
    "buf.lock": (
        "buf.lock",
        lambda path: buf.Buf(build_files(path)).declared(),
        "a: &a [1]\nb: [*a, *a]\ndeps:\n  - name: example.com/a/b\n    commit: c1\n",
    ),
    "buf.gen.yaml": (
        "buf.gen.yaml",
        lambda path: generators.read_template(str(path), TREE),
        "version: v2\nplugins:\n  - remote: example.com/protocolbuffers/go:v1.2\n  - local: [protoc-gen-es]\n",
    ),
}


def mutated(sample, chance):
    """Repeat a short stretch of the sample many times, and perhaps damage or drop what follows it."""
    pieces = re.findall(rb"(?s)[A-Za-z]+|.", sample)
    start = chance.randrange(len(pieces))
    end = start + chance.choice([1, 1, 2, 3, 5, 8, 20])
    stretch = b"".join(pieces[start:end]) if chance.random() < 0.8 else bytes([chance.choice(b" \n\r9([{\"'\\")])
    rest = b"".join(pieces[start + chance.choice([0, 0, 1, 3]) :])
    rest = chance.choice([rest, rest, rest, chance.randbytes(1) + rest, b"!", b""])
    return b"".join(pieces[:start]), stretch, chance.choice([0, 2, *[LENGTHENED_BYTES // len(stretch)] * 4]), rest


class Stalled(BaseException):
    pass


def stall(*_):
    raise Stalled


def failures(name, folder, rounds, seed):
    file, read, sample = PARSERS[name]
    path, chance = folder / file, random.Random(seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(sample.encode())
    read(path)  # If the sample itself were refused, its mutations would test little.
    for _ in range(rounds):
        before, stretch, times, after = mutated(sample.encode(), chance)
        path.write_bytes(before + stretch * times + after)
        signal.setitimer(signal.ITIMER_PROF, SECONDS_PER_INPUT)
        try:
            read(path)
        except ApigoldError:
            pass
        except (Exception, Stalled):
            where = traceback.format_exc(limit=-2)[-700:]
            yield f"{name}: ...{before[-40:]} + {stretch} * {times} + {after[:40]}...\n{where}"
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


def main(rounds, seed, *names):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, stall)
    code = 0
    for name in names or PARSERS:
        with tempfile.TemporaryDirectory() as folder:
            if failure := next(failures(name, Path(folder), int(rounds), seed), None):
                sys.stderr.write(failure)
                code = 1
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
