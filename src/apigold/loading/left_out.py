"""Looks for declarations in the .proto files that apigold does not guard."""

import re
from collections.abc import Collection, Iterable

from apigold.base.full_names import simple_name
from apigold.compiler.statements import spans_in
from apigold.files import text
from apigold.files.tree import Folder


def declared_in_files(folder: Folder, files: Iterable[str], full_names: Collection[str]) -> dict[str, set[str]]:
    """Return, for each file, which of the names it declares. Files are scanned, since they may not compile."""
    wanted = {simple_name(name).encode() for name in full_names}
    found = {}
    for file in files:
        source = text.as_plain_utf8(folder.read(file))
        is_mentioned = not wanted.isdisjoint(re.findall(rb"\w+", source))
        found[file] = set(spans_in(source, full_names)) if is_mentioned else set()
    return found
