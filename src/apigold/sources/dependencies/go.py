"""Go modules: the repository's own, and those that go.mod requires, in `vendor/` or the module cache."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import platformdirs

from apigold.base.versions import version_key
from apigold.files import inputs, text
from apigold.files.prefixed import under_prefix
from apigold.files.tree import Tree, is_plain_relative, is_within
from apigold.sources.dependencies.dependency import Dependency, Surroundings, run_in

_PROTO_FOLDERS = ("", "proto", "protos", "protobuf", "api", "third_party/proto")


class _Directive(NamedTuple):
    """A line of go.mod or go.work, such as `require example.com/money v1.0.0`."""

    verb: str
    words: list[str]
    file: str


def go_dependencies(around: Surroundings) -> list[Dependency]:
    workspace = [line for path in around.files_named("go.work") for line in _directives(path, around.tree)]
    used = [os.path.join(_folder(line, line.words[0]), "go.mod") for line in workspace if line.verb == "use"]
    files = dict.fromkeys([*around.files_named("go.mod"), *filter(around.tree.kind, used)])
    # go.work's replacements come last, since they win.
    directives = [line for path in files for line in _directives(path, around.tree)] + workspace
    own = {line.words[0]: os.path.dirname(line.file) for line in directives if line.verb == "module"}
    found = [_local(module, folder, around) for module, folder in own.items()]

    required = [line for line in directives if line.verb == "require" and len(line.words) > 1]
    # As in Go, the highest version that any of them asks for is the one in use.
    highest = {line.words[0]: line for line in sorted(required, key=lambda line: version_key(line.words[1]))}
    replacements = {_replaced(line): line for line in directives if line.verb == "replace" and "=>" in line.words[:-1]}
    vendor_folders = [
        os.path.join(os.path.dirname(path), "vendor") for path in [*files, *around.files_named("go.work")]
    ]
    vendored = [around.tree.folder(path) for path in vendor_folders if around.tree.kind(path)]
    found += [Dependency("vendor", roots=(folder,), is_in_repository=True) for folder in vendored]
    module_cache = _module_cache()
    for module, line in highest.items():
        if module not in own:
            replacement = replacements.get((module, line.words[1])) or replacements.get((module,))
            found.append(_required(line, replacement, module_cache, around))
    # Of two modules that could hold a name, the one with the longer path does. Vendored copies come before both.
    return sorted(found, key=lambda dependency: (not dependency.is_in_repository, -len(dependency.prefix)))


def _required(line: _Directive, replacement: _Directive | None, module_cache: str, around: Surroundings) -> Dependency:
    module = line.words[0]
    source, version = module, line.words[1]
    if replacement:
        target = replacement.words[replacement.words.index("=>") + 1 :]
        if len(target) == 1:
            return _local(module, _folder(replacement, target[0]), around)
        source, version = target[:2]
    place = re.sub("[A-Z]", lambda capital: "!" + capital[0].lower(), f"{source}@{version}")
    folder = os.path.join(module_cache, place)
    dependency = Dependency(
        module,
        version if source == module else f"{source}@{version}",
        prefix=f"{module}/",
        named_in=(replacement or line).file,
        command=run_in(os.path.dirname(line.file), "go", "mod", "download", module),
    )
    return _at(folder, dependency, around.disk) if is_plain_relative(place) else dependency


def _local(module: str, folder: str, around: Surroundings) -> Dependency:
    is_inside = is_within(folder, around.top)
    dependency = Dependency(module, prefix=f"{module}/", is_in_repository=is_inside, is_immutable=False)
    return _at(folder, dependency, around.tree if is_inside else around.disk)


def _at(folder: str, dependency: Dependency, tree: Tree) -> Dependency:
    if tree.kind(folder) != "folder":
        return dependency
    # Import names often leave out the module's major version.
    prefixes = dict.fromkeys([dependency.name, re.sub(r"/v\d+$", "", dependency.name)])
    inner = () if dependency.is_in_repository else _PROTO_FOLDERS
    return dependency._replace(
        roots=tuple(under_prefix(prefix, tree.folder(folder)) for prefix in prefixes),
        likely_roots=tuple(tree.folder(os.path.join(folder, name)) for name in inner),
    )


def _directives(path: str, tree: Tree) -> Iterator[_Directive]:
    block: list[str] = []
    for line in text.decode(tree.read(path)).split("\n"):
        words = [word.strip('"`') for word in re.findall(r"[()]|[^\s()]+", line.partition("//")[0])]
        if words[1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        elif words and len(words := block + words) > 1:
            yield _Directive(words[0], words[1:], path)


def _replaced(line: _Directive) -> tuple[str, ...]:
    """The module, and its version if only that one is replaced."""
    return tuple(line.words[: line.words.index("=>")])


def _folder(line: _Directive, written: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(line.file), written))


def _module_cache() -> str:
    # `go env -w` writes this file.
    path = os.environ.get("GOENV") or os.path.join(platformdirs.user_config_dir(roaming=True), "go", "env")
    saved = dict(re.findall(r"(?m)^(\w+)=(.*)$", text.decode(inputs.read(path) or b"")))

    def setting(name: str) -> str:
        return str(os.environ.get(name) or saved.get(name, ""))

    go_path = setting("GOPATH").split(os.pathsep)[0] or os.path.expanduser("~/go")
    return os.path.abspath(setting("GOMODCACHE") or os.path.join(go_path, "pkg", "mod"))
