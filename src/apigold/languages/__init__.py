"""The languages that apigold knows, and the signs that a project uses one of them.

Each folder here is one language, and is found without being listed anywhere. The folder's `__init__.py` defines
`LANGUAGE`, and its `model.py`, if any, defines `MODEL`. Every run imports this module, so it imports no model.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable
from importlib import import_module

from apigold.base.record import Record
from apigold.base.text_tree import Node, child, scalars
from apigold.languages.language import Language

_FOLDERS = [name for name in os.listdir(__path__[0]) if os.path.isfile(f"{__path__[0]}/{name}/__init__.py")]
KNOWN: list[Language] = sorted(
    (import_module(f"{__name__}.{folder}").LANGUAGE for folder in _FOLDERS), key=lambda language: language.position
)
TITLES = {language.id: language.title for language in KNOWN}
LANGUAGES = tuple(TITLES)
OTHER = "other"  # The language of a plugin that apigold does not recognise.
# Languages and plugins that have no model, but are known not to be built on the code of an unrelated language. Each is
# mapped to the modelled languages whose options it may read.
UNMODELLED: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("c", "dart", "elixir", "erlang", "haskell", "nanopb", "objc", "php", "ruby"), ()),
    **dict.fromkeys(("scala", "scalapb"), ("java",)),
    **dict.fromkeys(("javascript", "ts-proto"), ("typescript",)),
    "betterproto": ("python",),
    "fsharp": ("csharp",),
}

# The file options that decide what other files' generated code calls a type. An imported type's golden keeps them.
TYPE_NAMING_OPTIONS = (
    "go_package",
    "java_package",
    "java_multiple_files",
    "java_outer_classname",
    "csharp_namespace",
    "swift_prefix",
)

_FEATURE_FILES = {f"google/protobuf/{language}_features.proto": language for language in LANGUAGES}


class Evidence(Record):
    """What a project's files reveal about the languages that it uses."""

    generated: tuple[str, ...] = ()  # The languages of the plugins in buf.gen.yaml.
    suggested: tuple[str, ...] = ()  # The languages that a .proto file's options or a package manifest point to.
    # Tells whether a buf.gen.yaml generates code from the file of this import name, so that `generated` speaks for it.
    is_generated_from: Callable[[str], bool] = lambda file: False


def in_order(languages: Collection[str]) -> tuple[str, ...]:
    """Return the languages in the order in which reports list them."""
    return tuple(language for language in LANGUAGES if language in languages)


def with_foundations(languages: Collection[str]) -> set[str]:
    """Return the languages together with those whose generated code they need: Java for Kotlin."""
    return {*languages, *(each.builds_on for each in KNOWN if each.builds_on and each.id in languages)}


def built_on(languages: Collection[str]) -> set[str]:
    """Return the languages that need the generated code of one of these, and so break with it: Kotlin for Java."""
    return {each.id for each in KNOWN if each.builds_on in languages}


def language_of_word(word: str) -> str:
    """Return the language that a word in a plugin's name stands for, or `OTHER`."""
    return next((each.id for each in KNOWN if re.fullmatch(each.plugin_words, word)), OTHER)


def language_of_option(option: str) -> str | None:
    """Return the language that a file option is meant for: `java` for `java_package`."""
    return next((each.id for each in KNOWN if each.option_prefix and option.startswith(each.option_prefix)), None)


def suggested_by_options(options: Iterable[str], imports: Iterable[str]) -> tuple[str, ...]:
    """Return the languages that a file seems to be used from, by its options and the feature files that it imports."""
    return in_order([*filter(None, map(language_of_option, options)), *filter(None, map(_FEATURE_FILES.get, imports))])


def suggested_by_golden(file: Node) -> tuple[str, ...]:
    """Return the languages that a file seems to be used from, given the file's golden."""
    return suggested_by_options(child(file, "options"), scalars(file, "import") + scalars(file, "import_option"))
