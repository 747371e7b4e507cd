"""What goldens say of each file, in the form that compiling it gives. They are read by pattern, to be quick."""

import re
from functools import cache

from apigold.base.errors import ApigoldError
from apigold.base.languages import hinted_by
from apigold.base.text_tree import unescape
from apigold.compiler.dumped import FileDump
from apigold.files import text
from apigold.store import names
from apigold.store.snapshot import Snapshot

_HEAD = re.compile(
    r'path: ".*"\nproto_file \{\n  syntax: "\w+"\n(?:  package: "(?P<package>.*)"\n)?(?P<imports>(?:  import.*\n)*)'
    r"(?:  options \{(?P<options>(?:\n    .*)*)\n  \}\n)?(?P<messages>(?:  message: .*\n)*)(?=  [es]|\})"
)
_OPTION = re.compile(r"\n    (\w+):", re.ASCII)
# Of the top-level enums and their values, the services, and the extensions.
_DECLARED = re.compile(r'\n  (?:(?:enum_type|service|extension) \{\n    |  value \{\n      )name: "(\w+)"', re.ASCII)
_hinted_by = cache(hinted_by)


def dumps_of_goldens(goldens: Snapshot) -> dict[str, FileDump]:
    """They lack the types used, the extension numbers, and the goldens of imported types."""
    dumps: dict[str, FileDump] = {}
    owners: dict[str, dict[str, str]] = {}  # The goldens of each top-level message's file, by the message's stem.
    message_paths = []
    for path, digest in goldens.digests.items():
        if "/" not in path:
            message_paths.append(path)
        elif path.startswith(names.FILES):
            dump, messages = _dump_of(names.subject_of(path), text.decode(goldens.read(path)))
            dumps[dump.name] = dump
            dump.goldens[path] = digest
            prefix = names.dashed(f"{dump.package}.") if dump.package else ""
            owners |= {prefix + stem: dump.goldens for stem in names.dashed(" ".join(messages)).split()}
    for path in message_paths:
        stem = path.rpartition(".")[0]
        while stem and stem not in owners:
            stem = stem.rpartition(".")[0]
        if stem:
            owners[stem][path] = goldens.digests[path]
    return dumps


def _dump_of(name: str, golden: str) -> tuple[FileDump, list[str]]:
    """With the names of its top-level messages."""
    head = _HEAD.match(golden)
    if head is None:
        raise ApigoldError(f"the golden of {name} is not as apigold wrote it")
    imports = [unescape(line.partition('"')[2][:-1]) for line in head["imports"].split("\n")[:-1]]
    messages = head["messages"].split('"')[1::2]
    symbols = messages + _DECLARED.findall(golden, head.end() - 1)
    features = tuple(name for name in imports if name.endswith("_features.proto"))
    languages = _hinted_by(tuple(_OPTION.findall(head["options"] or "")), features)
    return FileDump(name, imports, head["package"] or "", symbols, [], [], {}, languages=languages), messages
