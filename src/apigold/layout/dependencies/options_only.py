"""Decide whether a dependency gives the schema nothing but options, so that no version of it can change any data.

This is asked before anything is compiled, so it goes by the text. Every doubt counts as a use of a type.
"""

import re
from collections.abc import Iterable, Iterator

from apigold.base.full_names import qualified, scope_chain
from apigold.layout.scanning import Statement, scan_package, statements

_OPTIONS_MESSAGE = re.compile(r"\.?google\.protobuf\.\w+Options")


def gives_only_options(sources: Iterable[bytes], other_sources: Iterable[bytes]) -> bool:
    """`sources` are the dependency's files, and `other_sources` all the files that could refer to them."""
    types = set()
    for source in sources:
        package = scan_package(source)
        for statement in statements(source):
            match statement.words:
                case [*_, "message" | "enum", name] if statement.body is not None:
                    types.add(qualified(package, name))
        # An extension of an ordinary message is a field of that message, whether or not any file names it.
        if not all(_OPTIONS_MESSAGE.fullmatch(name) for name in _extended(statements(source))):
            return False
    last_names = {name.rpartition(".")[2].encode() for name in types}
    for source in other_sources:
        if any(name in source for name in last_names):
            scopes = ("", *scope_chain(scan_package(source)))
            for name in _type_names(statements(source)):
                if any(types.intersection(scope_chain(qualified(scope, name))) for scope in scopes):
                    return False
    return True


def _extended(outermost: Iterable[Statement]) -> Iterator[str]:
    return ("".join(each.words[1:]) for each in _flattened(outermost) if _is_extend(each))


def _type_names(outermost: Iterable[Statement]) -> Iterator[str]:
    """Yield every dotted name that stands where a field, a method or an `extend` block names a type."""
    for statement in _flattened(outermost):
        words = statement.words
        if ("=" in words[1:] and words[0] != "option") or words[:1] == ["rpc"] or _is_extend(statement):
            before = " ".join(words[: words.index("=") - 1] if "=" in words else words[1:])
            # In `repeated .money.Amount`, the word before the dot is no part of the name.
            parts = [name.split(".") for name in re.findall(r"\w+(?:\.\w+)*", before.replace(" . ", "."))]
            yield from (".".join(each) for each in parts)
            yield from (
                ".".join(each[1:]) for each in parts if each[0] in ("repeated", "optional", "required", "stream")
            )


def _is_extend(statement: Statement) -> bool:
    return statement.body is not None and statement.words[:1] == ["extend"]


def _flattened(outermost: Iterable[Statement]) -> Iterator[Statement]:
    pending = list(outermost)
    while pending:
        yield (statement := pending.pop())
        pending += statement.body or ()
