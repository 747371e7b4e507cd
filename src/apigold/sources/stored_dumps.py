"""What goldens say of each file, in the form that compiling it gives. They are read by pattern, to be quick."""

import re

from apigold.base.errors import ApigoldError
from apigold.base.languages import hinted_by
from apigold.base.text_tree import unescape
from apigold.files import text
from apigold.sources.dumped import FileDump
from apigold.store import names
from apigold.store.snapshot import Snapshot

_FACT = re.compile(r'\n  (package|import\w*|message): "([^"\n]*)"')
_OPTION = re.compile(r"\n    (\w+):")
# Of the top-level enums and their values, the services, and the extensions.
_DECLARED = re.compile(r'(?:\n  (?:enum_type|service|extension) \{\n    |\n    value \{\n      )name: "(\w+)"')
_AS_DUMPED = re.compile(
    r'path: ".*"\nproto_file \{\n  syntax: "\w+"\n(?:  (?:package|import\w*): "[^"\n]*"\n)*(?:  [omes]|\})'
)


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
    if not _AS_DUMPED.match(golden):
        raise ApigoldError(f"the golden of {name} is not as apigold wrote it")
    facts = _FACT.findall(golden)
    package = next((value for key, value in facts if key == "package"), "")
    imports = [unescape(value) for key, value in facts if key.startswith("import")]
    messages = [value for key, value in facts if key == "message"]
    symbols = messages + _DECLARED.findall(golden)
    languages = hinted_by(_OPTION.findall(golden), imports)
    return FileDump(name, imports, package, symbols, [], [], {}, languages=list(languages)), messages
