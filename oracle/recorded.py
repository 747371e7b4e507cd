"""Reads the generators' recorded answers. Tests use this module, so it must need no generator."""

import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from oracle import notation
from oracle.braces import Declared
from oracle.generators import WITHOUT_EDITIONS

FOLDER = Path(__file__).resolve().parents[1] / "tests/languages/recorded"
# An answer begins with this if the edit broke only a caller that builds structs by literal and matches exhaustively.
EXHAUSTIVE_ONLY = "exhaustive caller: "
_FIXED = "*"  # This marks an identifier that every schema gets, which a model may leave out.


def path(language: str) -> Path:
    return FOLDER / f"{language}.json"


def load(language: str) -> dict[str, Any]:
    return json.loads(path(language).read_text())


def schemas_for(language: str, part: str) -> list[str]:
    """Return those of the `edits` or `samples` that a language's installed generator can be asked about.

    Some generators predate editions, and Debian has no tonic to generate Rust's services.
    """
    return [
        schema
        for schema in notation.schemas_in(f"{part}.txt")
        if not (notation.uses_editions(schema) and language in WITHOUT_EDITIONS)
        and not ("service " in schema and language == "rust")
    ]


def spelled(declarations: Iterable[Declared], package: str, fixed: Collection[str]) -> dict[str, str]:
    """Return the public identifiers as recorded: a line for each scope, with `{}` for a package's number."""
    scopes: dict[str, set[str]] = {}
    for declared in declarations:
        if declared.is_public:
            scopes.setdefault(" ".join(declared.scope), set()).add(declared.name + _FIXED * (declared.name in fixed))

    def unnumbered(text: str) -> str:
        return re.sub(rf"(?<=[pP]){package[1:]}(?!\d)", "{}", text)

    return {unnumbered(scope): unnumbered(" ".join(sorted(scopes[scope]))) for scope in sorted(scopes)}


def declarations(scopes: dict[str, str], package: str) -> tuple[list[Declared], set[str]]:
    """Reverse `spelled`. The second result has the identifiers that every schema gets."""
    found, fixed = [], set()
    for scope, line in scopes.items():
        names = line.replace("{}", package[1:]).split()
        where = tuple(scope.replace("{}", package[1:]).split())
        found += [Declared(where, name.removesuffix(_FIXED), "value", True, "") for name in names]
        fixed |= {name.removesuffix(_FIXED) for name in names if name.endswith(_FIXED)}
    return found, fixed
