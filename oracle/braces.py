"""Parses the declarations of generated Java, C# and C++. It handles only the syntax that the generators write."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NOISE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|^[ \t]*\#(?:else.*?^[ \t]*\#endif)?[^\n]*|@[\w.]+(?:\([^()]*\))?"""
    r"""|^[ \t]*\[(?:global::|pbr::|grpc::)[^\n]*?\)?\](?= |$)|\[\[\w+\]\]|\b(?:PROTOBUF|ABSL)_[A-Z_]+\b""",
    re.S | re.M,
)
_MARKS = re.compile(r"[{};]")
_TYPE = re.compile(r"\b(class|interface|struct|enum|namespace)\b *([\w.]*)")


class Declared(NamedTuple):
    """A declaration in generated code. `scope` names the types around it, and `head` is its text up to the body."""

    scope: tuple[str, ...]
    name: str
    kind: str  # This is "type", "value", or for a method the list of its parameter types.
    is_public: bool
    head: str


def declarations(source: str, language: str) -> list[Declared]:
    return list(_block(_NOISE.sub(" ", source), (), language, is_open=language == "cpp"))


def _statements(text: str) -> Iterator[tuple[str, str | None]]:
    """Yield each statement's text before its braces, with the text inside them, or None if it has no braces."""
    depth = start = opened = 0
    for mark in _MARKS.finditer(text):
        if mark[0] == "{":
            depth += 1
            if depth == 1:
                opened = mark.start()
        elif mark[0] == "}":
            depth -= 1
            if depth == 0 and not _has_value(text[start:opened]):
                yield " ".join(text[start:opened].split()), text[opened + 1 : mark.start()]
                start = mark.end()
        elif depth == 0:
            yield " ".join(text[start : mark.start()].split()), None
            start = mark.end()


def _has_value(head: str) -> bool:
    return "=" in _without_generics(head).partition("(")[0] and "operator" not in head


def _without_generics(head: str) -> str:
    count = 1
    while count:
        head, count = re.subn(r"<[^<>]*>", " ", head)
    return head


def _block(text: str, scope: tuple[str, ...], language: str, is_open: bool) -> Iterator[Declared]:
    """Yield the declarations in a block. `is_open` says whether its members are public by default."""
    for head, body in _statements(text):
        while label := re.match(r"(public|private|protected) ?:(?!:) ?", head):
            is_open, head = label[1] == "public", head[label.end() :]
        plain = _without_generics(head)
        if not head or re.match(
            r"(import|package|friend|template +friend)\b|using ([^=]*$|\w+ = global)|static$", plain
        ):
            continue
        is_public = is_open or head.startswith("public ")
        if (opening := _TYPE.search(plain)) and "(" not in plain and "=" not in plain:
            if body is not None:
                yield from _type(opening[1], opening[2], body, scope, language, is_public)
            continue
        before, is_method, rest = plain.partition("(")
        if "=" in before or "ExtensionIdentifier" in before:
            before, is_method = before.partition("=")[0] if "=" in before else rest, ""
        name = re.findall(r"[\w.:~]+", before)[-1]
        if "operator" in before or not name.isidentifier() or (is_method and _is_constructor(before)):
            continue
        kind = _parameters(rest) if is_method else "value"
        yield Declared(scope, name, kind, is_public, head if is_method else head.partition("=")[0])


def _is_constructor(before: str) -> bool:
    words = re.sub(r"\b(public|private|protected|static|inline|explicit|constexpr|template)\b", "", before).split()
    return len(words) <= 1


def _parameters(rest: str) -> str:
    listed = rest.partition(")")[0].replace("final ", "").split(",")
    return f"({','.join(parameter.strip().rpartition(' ')[0] for parameter in listed)})"


def _type(
    keyword: str, name: str, body: str, scope: tuple[str, ...], language: str, is_public: bool
) -> Iterator[Declared]:
    inner = (*scope, name)
    if keyword != "namespace" and name:
        yield Declared(scope, name, "type", is_public, keyword)
    if keyword == "enum":
        values, _, body = body.partition(";")
        values = re.sub(r"\(.*?\)", "", values)  # A Java value's arguments may contain commas.
        for value in filter(None, map(str.strip, values.split(","))):
            home = scope if language == "cpp" else inner
            yield Declared(home, re.match(r"\w+", value)[0], "value", is_public, value)
    if keyword == "interface":
        return  # Skip an interface's members, since the class that implements it declares them too.
    is_open = keyword == "struct" or (keyword == "namespace" and language == "cpp")
    for member in _block(body, inner, language, is_open):
        yield member._replace(is_public=member.is_public and (is_public or keyword == "namespace"))
