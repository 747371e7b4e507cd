"""The languages that a project's buf.gen.yaml generates code for."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from apigold.files.documents import laid_out_as, read_yaml
from apigold.files.tree import Tree
from apigold.languages import KNOWN, OTHER

_TEMPLATE = re.compile(r"buf\.gen(\..+)?\.ya?ml")
_NAMING_KEYS = ("remote", "local", "protoc_builtin", "plugin", "name")
# These words in a plugin's name say nothing of its language. Any other unrecognised word makes the plugin unknown.
_NEUTRAL_WORDS = r"protoc|gen|grpc|connect|connectrpc|proto|protobuf|twirp|query|lite|slick|fast|faster|exe"
# These plugins write documentation, and no code.
_WRITES_NO_CODE = r"(protoc-gen-)?((pseudomuto-)?doc|(connect-|google-gnostic-)?openapi(v2)?|swagger)"


def generated_languages(folders: Iterable[str], tree: Tree) -> tuple[str, ...]:
    """Return the languages of the plugins in these folders' templates: buf.gen.yaml, buf.gen.go.yaml and the like."""
    found: set[str] = set()
    for folder in (folder for folder in folders if tree.kind(folder) == "folder"):
        is_on_disk = not tree.is_git and os.path.isdir(folder)  # A sparse checkout may have left the folder out.
        listed = os.listdir(folder) if is_on_disk else tree.folder(folder).names((".yaml", ".yml"), "nothing")
        for name in sorted(name for name in listed if "/" not in name and _TEMPLATE.fullmatch(name)):
            found.update(_languages_in(os.path.join(folder, name), tree))
    return tuple(sorted(found))


def _languages_in(path: str, tree: Tree) -> list[str]:
    with laid_out_as("a buf.gen.yaml; mend it, or set `languages`", tree.label(path)):
        plugins = (read_yaml(tree, path) or {}).get("plugins") or []
        return [language for plugin in plugins for language in _languages_of(plugin)]


def _languages_of(plugin: dict[str, Any]) -> Iterator[str]:
    """Yield the plugin's language, or `OTHER` if the plugin is not known, so that it rules nothing out."""
    name = next(filter(None, map(plugin.get, _NAMING_KEYS)), "")
    if isinstance(name, list):  # The plugin is given as a command line, such as `[go, run, example.com/protoc-gen-x]`.
        name = next((word for word in name if "protoc-gen-" in word), name[-1])
    name = re.sub(r"[:@]v?[\d.]+\S*$|@latest$", "", name)
    name = re.split(r"[/\\]", name.lower())[-1]
    if re.fullmatch(_WRITES_NO_CODE, name):
        return
    words = [word for word in re.findall(r"[a-z0-9]+", name) if not re.fullmatch(_NEUTRAL_WORDS, word)]
    languages = [next((each.id for each in KNOWN if re.fullmatch(each.plugin_words, word)), OTHER) for word in words]
    # The last word counts: `grpc-gateway` is Go, but `grpc-gateway-ts` is TypeScript.
    yield from languages[-1:]
    if not languages or OTHER in languages:
        yield OTHER
