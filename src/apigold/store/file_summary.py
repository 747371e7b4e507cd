"""Reads what a file imports and declares from its golden, quickly enough to do so for every file of a schema.

Like `fast_reader.py`, this relies on the way apigold spells a golden, and validates nothing.
"""

import re
from typing import NamedTuple

from apigold.base.text_tree import unescape
from apigold.files import text

_FILE_HEADER = re.compile(
    r'path: ".*"\nproto_file \{\n  syntax: "\w+"\n(?:  package: "(?P<package>.*)"\n)?(?P<imports>(?:  import.*\n)*)'
    r"(?:  options \{(?P<options>(?:\n    .*)*)\n  \}\n)?(?P<messages>(?:  message: .*\n)*)(?=  [es]|\})"
)
_OPTION_NAME = re.compile(r"\n    (\w+):", re.ASCII)
# Finds the names of a file's top-level enums and their values, its services and its extensions.
_SYMBOL = re.compile(r'\n  (?:(?:enum_type|service|extension) \{\n    |  value \{\n      )name: "(\w+)"', re.ASCII)


class FileSummary(NamedTuple):
    """The package, imports, names of the built-in options and top-level names that a file's golden lists."""

    package: str
    imports: list[str]
    options: tuple[str, ...]
    messages: list[str]
    other_symbols: list[str]


def summarize_file(golden: bytes) -> FileSummary | None:
    """Summarize a file's golden without parsing all of it. Return None if it is not spelled as apigold writes it."""
    content = text.decode(golden)
    header = _FILE_HEADER.match(content)
    if header is None:
        return None
    package, imports, options, messages = header.groups("")
    return FileSummary(
        package,
        _imports_in(imports),
        tuple(_OPTION_NAME.findall(options)),
        messages.split('"')[1::2],
        _SYMBOL.findall(content, header.end() - 1),
    )


def _imports_in(lines: str) -> list[str]:
    if "\\" not in lines:  # Without escapes, every quotation mark starts or ends a name.
        return lines.split('"')[1::2]
    return [unescape(line.partition('"')[2][:-1]) for line in lines.split("\n")[:-1]]
