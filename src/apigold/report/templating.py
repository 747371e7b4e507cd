"""The Jinja environment, with a filter for each way that a user's text is kept as text."""

import re
from functools import cache

import jinja2
from markupsafe import Markup

from apigold.report import wording
from apigold.report.wording import printable

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>#!|~&$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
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
    padding = " " * (text.startswith(("`", " ")) or text.endswith(("`", " ")) or not text)
    return f"{fence}{padding}{text}{padding}{fence}"


def markdown_text(text: str) -> str:
    """A zero-width space keeps `@name` from calling anyone, and `#1` from linking."""
    escaped = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", _clipped(printable(text)))
    return re.sub(r"@|#(?=\d)", r"\g<0>&#8203;", escaped)


def markdown_prose(text: str) -> str:
    """apigold's own sentences quote code in backticks. Whichever side of one a user's text falls on, it is escaped."""
    return "".join(
        markdown_code(part) if index % 2 else markdown_text(part) for index, part in enumerate(_quoted(text))
    )


def html_prose(text: str) -> Markup:
    parts = map(printable, _quoted(text))
    return Markup().join(Markup("<code>%s</code>") % part if index % 2 else part for index, part in enumerate(parts))


def _quoted(text: str) -> list[str]:
    """Plain text and code by turns. Two pieces of code never touch, for their fences would merge."""
    return re.split(r"(?<!`)`([^`]+)`(?!`)", text)


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_MARKDOWN_TEXT else text[:_LONGEST_MARKDOWN_TEXT] + "..."
