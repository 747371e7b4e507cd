"""Finds the languages whose package manifests, such as Cargo.toml, depend on a protobuf library."""

import os
import re
from collections.abc import Iterable

from apigold.files.tree import Tree
from apigold.languages import KNOWN


def languages_with_manifests(folders: Iterable[str], tree: Tree) -> set[str]:
    found = set()
    manifests = [(language.id, *language.manifest) for language in KNOWN if language.manifest]
    for folder in folders:
        for language, name, dependency in manifests:
            path = os.path.join(folder, name)
            if tree.kind(path) == "file" and re.search(dependency.encode(), tree.read(path)):
                found.add(language)
    return found
