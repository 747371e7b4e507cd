"""Lists the declarations in each language's generated code, with the scopes that they are in."""

import re
from collections.abc import Iterator
from pathlib import Path

from oracle.braces import Declared, declarations

# Matches what may change without breaking callers: a struct tag apart from its number, and an extension's index.
_GO_NOISE = re.compile(r'`protobuf:"\w+,(\d+).*|`protobuf_oneof.*|= &file.*')


def java(folder: Path) -> Iterator[Declared]:
    for path in folder.glob("*.java"):
        for declared in declarations(path.read_text(), "java"):
            yield declared._replace(scope=(folder.name, *declared.scope))


def kotlin(folder: Path) -> Iterator[Declared]:
    """Read the DSL's objects, factories and members. Extensions of other types are skipped, except for `OrNull`."""
    for path in folder.glob("*.kt"):
        scopes: list[tuple[int, str]] = []  # The objects and classes around a line, each with the depth of its braces.
        depth = 0
        for line in re.sub(r"(?s)/\*\*.*?\*/|//[^\n]*", "", path.read_text()).splitlines():
            where = (folder.name, *(name for _, name in scopes))
            if found := re.match(r"\s*public (?:inline )?(object|class|fun|va[lr]) (?:\S+\.Dsl\.)?(\w+)[ (:]", line):
                kind = {"object": "type", "class": "type", "fun": line.partition(found[2])[2]}.get(found[1], "value")
                if found[2] not in ("Dsl", "set"):
                    yield Declared(where, found[2], kind, True, "")
                if found[1] == "object" or found[2] == "Dsl":
                    scopes.append((depth, found[2]))
            depth += line.count("{") - line.count("}")
            if "}" in line and scopes and depth <= scopes[-1][0]:
                scopes.pop()


def csharp(folder: Path) -> Iterator[Declared]:
    for path in folder.glob("*.cs"):
        yield from declarations(path.read_text(), "csharp")


def cpp(folder: Path) -> Iterator[Declared]:
    for path in folder.glob("*.pb.h"):
        yield Declared((), f"{folder.name}/{path.name}", "value", True, "")
        for declared in declarations(path.read_text(), "cpp"):
            if declared.scope[:1] == (folder.name,):
                # Callers include a type's header, so the header is a part of how the type is declared.
                yield declared._replace(head=f"{declared.head} in {path.name}") if declared.kind == "type" else declared


def go(folder: Path) -> Iterator[Declared]:
    """Read Go line by line, relying on gofmt's layout to tell which type or block a member belongs to."""
    for path in folder.glob("*.go"):
        scope = None
        for line in path.read_text().splitlines():
            head = " ".join(line.split())
            found: tuple[tuple[str, ...], str] | None = None
            if method := re.match(r"func \((?:\w+ )?\*?(\w+)\) (\w+)", line):
                found = (folder.name, method[1]), method[2]
            elif declared := re.match(r"(?:func|type|var|const) (\w+)", line):
                found = (folder.name,), declared[1]
                scope = (folder.name, declared[1]) if line.endswith(("struct {", "interface {")) else None
            elif line in ("const (", "var ("):
                scope = (folder.name,)
            elif line in (")", "}"):
                scope = None
            elif scope and (member := re.match(r"\t(\w+)[ (]", line)):
                found = scope, member[1]
            if found:
                is_public = all(name[0].isupper() for name in (*found[0][1:], found[1]))
                yield Declared(*found, "value", is_public, _GO_NOISE.sub(r"\1", head))


def typescript(folder: Path) -> Iterator[Declared]:
    for path in folder.glob("*.ts"):
        module, scope = path.stem, ()
        yield Declared((), f"{folder.name}/{module}", "value", True, "")
        for line in path.read_text().splitlines():
            if exported := re.match(r"export (\w+) ([\w$]+)", line):
                scope = (module, exported[2].partition("$")[0])
                yield Declared((module,), exported[2], "value", True, exported[1])
            elif member := re.match(r"  ([\w$]+)(?:\??:| =)", line):
                last = member[1]
                yield Declared(scope, last, "value", True, line)
            elif line.startswith("    value: "):
                held = line
            elif case := re.match(r'    case: "(.+)"', line):
                yield Declared((*scope, last), case[1], "value", True, held)
