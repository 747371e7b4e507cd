"""The packages that package.json names, in `node_modules`."""

import os
import re
from collections import Counter

from apigold.files import text
from apigold.files.documents import laid_out_as, read_json
from apigold.files.prefixed import under_prefix
from apigold.files.tree import Tree, is_plain_relative, shown
from apigold.sources.dependencies.dependency import Dependency, Surroundings, run_in

_PROTO_FOLDERS = ("", "proto", "protos")
_LOCKS = {"package-lock.json": "npm", "yarn.lock": "yarn", "pnpm-lock.yaml": "pnpm"}


def node_dependencies(around: Surroundings) -> list[Dependency]:
    manifests = around.files_named("package.json")
    locks = [path for name in _LOCKS for path in around.files_named(name)] if manifests else []
    versions = _locked_versions(locks[0], around.tree) if locks else {}
    found: dict[str, Dependency] = {}
    own: dict[str, Dependency] = {}
    for manifest in reversed(manifests):
        with laid_out_as("a package.json", around.tree.label(manifest)):
            document = read_json(around.tree, manifest)
            ranges = {**document.get("devDependencies", {}), **document.get("dependencies", {})}
            if isinstance(package := document.get("name"), str):  # Another of the workspace's may import it.
                folder = under_prefix(package, around.tree.folder(os.path.dirname(manifest)))
                own[package] = Dependency(package, roots=(folder,), is_in_repository=True, is_immutable=False)
        named_in = locks[0] if locks else manifest
        command = run_in(os.path.dirname(named_in), _LOCKS.get(os.path.basename(named_in), "npm"), "install")
        for name in filter(is_plain_relative, ranges):
            version, is_locked = versions.get(name, str(ranges[name])), name in versions
            wanted = Dependency(name, version, (), (), f"{name}/", named_in, command, is_immutable=is_locked)
            found.setdefault(name, _installed(wanted, os.path.dirname(manifest), around))
    found |= own
    # A package that only another one asks for, or that no package.json names.
    folders = (os.path.join(around.top, folder, "node_modules") for folder in reversed(around.folders))
    others = tuple(filter(None, map(around.on_disk, folders)))
    return [*found.values(), *([Dependency("node_modules", likely_roots=others, is_immutable=False)] if others else [])]


def _installed(wanted: Dependency, start: str, around: Surroundings) -> Dependency:
    """Node looks in each folder on the way up. Another version than the locked one is not at hand."""
    while not (folder := around.on_disk(os.path.join(start, "node_modules", wanted.name))):
        if start == around.top:
            return wanted
        start = os.path.dirname(start)
    if wanted.is_immutable and folder.digest("package.json"):
        manifest = folder.disk_path("package.json")
        with laid_out_as("a package.json", shown(manifest)):
            if read_json(around.disk, manifest).get("version") != wanted.version:
                return wanted
    return wanted._replace(
        roots=(under_prefix(wanted.name, folder),),
        likely_roots=tuple(around.disk.folder(folder.disk_path(name)) for name in _PROTO_FOLDERS),
    )


def _locked_versions(lock: str, tree: Tree) -> dict[str, str]:
    if lock.endswith(".json"):
        with laid_out_as("a package-lock.json", tree.label(lock)):
            document = read_json(tree, lock)
            packages = document.get("packages") or document.get("dependencies") or {}
            return {path.removeprefix("node_modules/"): p["version"] for path, p in packages.items() if "version" in p}
    if lock.endswith("yarn.lock"):
        pattern = r'(?m)^"?(@?[^@\s"]+)@.*:\n +version:? "?([^"\n]+)'
    else:
        pattern = r"(?m)^ +'?(@?[^@\s']+)'?:\n +specifier: .*\n +version: (\d[^(\s]*)"
    entries = re.findall(pattern, text.decode(tree.read(lock)))
    # A package that is there in several versions is left to the range in package.json.
    counts = Counter(name for name, _ in set(entries))
    return {name: version for name, version in entries if counts[name] == 1}
