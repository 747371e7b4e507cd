"""The languages whose generated code apigold models, and the signs that a project uses one of them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from apigold.base.results import LANGUAGES
from apigold.base.text_tree import Node, child, scalars

TITLES = {"java": "Java", "go": "Go", "cpp": "C++", "csharp": "C#", "python": "Python", "typescript": "TypeScript"}

# Stands among the generated languages for any whose names are not modelled.
OTHER = "other"

_OPTION_PREFIXES = {"java": "java_", "go": "go_package", "cpp": "cc_", "csharp": "csharp_", "python": "py_"}
_FEATURE_FILES = {f"google/protobuf/{language}_features.proto": language for language in LANGUAGES}


class Evidence(NamedTuple):
    """The languages that buf.gen.yaml has plugins for, and those that some file has options for."""

    generated: tuple[str, ...] = ()
    hinted: tuple[str, ...] = ()


def in_order(languages: Collection[str]) -> tuple[str, ...]:
    """Return the languages in the order in which reports list them."""
    return tuple(language for language in LANGUAGES if language in languages)


def hinted_by(options: Collection[str], imports: Iterable[str]) -> tuple[str, ...]:
    """Return the languages that a file seems to be used from, by its options and the feature files that it imports."""
    found = {_FEATURE_FILES[name] for name in imports if name in _FEATURE_FILES}
    for language, prefix in _OPTION_PREFIXES.items():
        if any(option.startswith(prefix) for option in options):
            found.add(language)
    return in_order(found)


def hinted_by_golden(file: Node) -> tuple[str, ...]:
    """Return the languages that a file seems to be used from, given the file's golden."""
    return hinted_by(child(file, "options"), scalars(file, "import") + scalars(file, "import_option"))
