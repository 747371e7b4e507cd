"""Sets up Jinja, with filters that escape names and strings from the schema for Markdown and HTML."""

import re
from collections.abc import Iterator
from functools import cache

import jinja2
from markupsafe import Markup

from apigold.report import wording
from apigold.report.wording import printable

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>#!|~&$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_STRING = r'(?<!\\)"(?:[^"\\]|\\.)*+"'
_UNQUOTED_FILE = r'(?<!\S)(?!`[^\s"`]*\.proto`)[^\s"]*\.proto\b'
# This pattern finds the code that apigold's messages quote in backticks. It also matches string literals and file
# names, so that backticks inside those are skipped. Two pieces of code must not touch, since their fences would merge.
_PROSE = re.compile(rf"""{_STRING}|{_UNQUOTED_FILE}|(?<!`)`(?P<code>(?:{_STRING}|[^`])++)`(?!`)""")
_LONGEST_MARKDOWN_TEXT = 1500


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("apigold.report"),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters |= {"printable": printable, "code": markdown_code, "text": markdown_text, "prose": markdown_prose}
    made.filters["html_prose"] = html_prose
    made.globals["wording"] = wording
    return made


def markdown_code(text: str) -> str:
    text = _clipped(printable(text))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if not text or text.startswith(("`", " ")) or text.endswith(("`", " ")) else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def markdown_text(text: str) -> str:
    """Escape text for Markdown. A zero-width space stops `@name` from notifying a user, and `#1` from linking."""
    escaped = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", _clipped(printable(text)))
    return re.sub(r"@|#(?=\d)", r"\g<0>&#8203;", escaped)


def markdown_prose(text: str) -> str:
    return "".join(markdown_code(part) if is_code else markdown_text(part) for part, is_code in _parts(text))


def html_prose(text: str) -> Markup:
    return Markup().join(
        Markup("<code>%s</code>") % printable(part) if is_code else printable(part) for part, is_code in _parts(text)
    )


def _parts(sentence: str) -> Iterator[tuple[str, bool]]:
    """Split one of apigold's messages into pieces, and yield each piece with whether it is quoted code."""
    start = 0
    for found in _PROSE.finditer(sentence):
        if found["code"]:
            yield sentence[start : found.start()], False
            yield found["code"], True
            start = found.end()
    yield sentence[start:], False


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_MARKDOWN_TEXT else text[:_LONGEST_MARKDOWN_TEXT] + "..."
