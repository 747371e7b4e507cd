"""The modules that buf.lock names, in buf's cache."""

import os
import sys
from collections.abc import Iterator

from apigold.files.documents import laid_out_as, read_yaml
from apigold.files.tree import is_plain_relative
from apigold.sources.dependencies.dependency import Dependency, Surroundings, run_in


def buf_dependencies(around: Surroundings) -> list[Dependency]:
    locked = [dependency for lock in around.files_named("buf.lock") for dependency in _locked(lock, around)]
    known = {dependency.name for dependency in locked}
    unlocked = []
    for config in around.files_named("buf.yaml"):
        with laid_out_as("a buf configuration", around.tree.label(config)):
            written = (read_yaml(around.tree, config) or {}).get("deps") or ()
            modules = [module.partition(":")[0] for module in written]
        command = run_in(os.path.dirname(config), "buf", "dep", "update")
        unlocked += [Dependency(module, named_in=config, command=command) for module in modules if module not in known]
    return locked + unlocked


def _locked(lock: str, around: Surroundings) -> Iterator[Dependency]:
    command = run_in(os.path.dirname(lock), "buf", "build")
    with laid_out_as("a buf.lock", around.tree.label(lock)):
        for entry in (read_yaml(around.tree, lock) or {}).get("deps") or ():
            module = entry.get("name") or f"{entry['remote']}/{entry['owner']}/{entry['repository']}"
            commit = str(entry["commit"]).replace("-", "")
            cached = map(around.on_disk, _cache_folders(module, commit))
            yield Dependency(module, commit, tuple(filter(None, cached)), named_in=lock, command=command)


def _cache_folders(module: str, commit: str) -> list[str]:
    """buf keeps a module under the kind of digest that it was fetched by. The last layout is older versions'."""
    if not is_plain_relative(f"{module}/{commit}"):
        return []
    layouts = ("v3/modules/b5/{}/files", "v3/modules/shake256/{}/files", "v1/module/data/{}")
    return [os.path.join(_cache(), layout.format(f"{module}/{commit}")) for layout in layouts]


def _cache() -> str:
    if named := os.environ.get("BUF_CACHE_DIR"):
        return os.path.abspath(named)
    # buf uses ~/.cache on macOS too.
    usual = os.environ.get("LOCALAPPDATA", "") if sys.platform == "win32" else os.path.expanduser("~/.cache")
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or usual, "buf")
