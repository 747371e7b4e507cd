"""Spells a schema's names as prost does."""

import re
from functools import lru_cache

_KEYWORDS = frozenset(
    """abstract as async await become box break const continue do dyn else enum false final fn for if impl in let loop
    macro match mod move mut override priv pub ref return static struct trait true try type typeof unsafe unsized use
    virtual where while yield""".split()  # noqa: SIM905
)
# Rust has no raw form, such as `r#type`, of these keywords.
_PATH_KEYWORDS = ("self", "Self", "super", "extern", "crate")
# A word ends before a capital that follows a small letter, and before the last capital of an acronym: `HTTP|Server`.
_END_OF_WORD = re.compile(r"[a-z]\d*(?=[A-Z])|[A-Z]\d*(?=[A-Z][a-z])")


@lru_cache(maxsize=1 << 14)
def snake_case(name: str) -> str:
    """Return the name of a field, method or module: `http_server` for `HTTPServer`."""
    return _escaped("_".join(_words(name)))


@lru_cache(maxsize=1 << 14)
def upper_camel_case(name: str) -> str:
    """Return the name of a type or variant: `HttpServer` for `HTTPServer`."""
    return _escaped("".join(word.capitalize() for word in _words(name)))


@lru_cache(maxsize=1 << 14)
def module_path(scope: str) -> str:
    """Return the module for a package, or for the types inside a message: `shop::order` for `shop.Order`."""
    return "::".join(map(snake_case, scope.split(".")))


def variant_name(value: str, enum: str) -> str:
    """Return an enum value's variant, which lacks the enum's name if a capital follows that."""
    whole = upper_camel_case(value)
    rest = whole.removeprefix(upper_camel_case(enum))
    return _escaped(rest) if rest[:1].isupper() else whole


def _words(name: str) -> list[str]:
    return [word for word in _END_OF_WORD.sub(r"\g<0>_", name).lower().split("_") if word]


def _escaped(name: str) -> str:
    if name in _PATH_KEYWORDS:
        return f"{name}_"
    return f"r#{name}" if name in _KEYWORDS else name
