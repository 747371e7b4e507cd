"""Which languages a project uses: those that it names, or else those that a file's options hint at."""

from collections.abc import Collection, Iterable

from apigold.base.language_hints import NEED_NO_OPTION, hinted_languages
from apigold.base.results import LANGUAGES
from apigold.base.text_tree import scalar, scalars
from apigold.compare.pair import Schemas
from apigold.schema.model import Field

TITLES = {"java": "Java", "go": "Go", "cpp": "C++", "csharp": "C#", "python": "Python", "typescript": "TypeScript"}


def in_order(languages: Collection[str]) -> tuple[str, ...]:
    return tuple(language for language in LANGUAGES if language in languages)


def titles(languages: Iterable[str]) -> str:
    return " and ".join(TITLES[language] for language in languages)


def possible(languages: tuple[str, ...], schemas: Schemas) -> tuple[str, ...]:
    """Those that the project has not ruled out."""
    named = schemas.preferences.languages
    return tuple(language for language in languages if language in named or not named)


def is_certain(languages: Iterable[str], file: str, schemas: Schemas) -> bool:
    """Whether one of them is known to be in use."""
    return not set(languages).isdisjoint(schemas.preferences.languages or _hinted(file, schemas))


def is_unlikely(languages: Collection[str], file: str, schemas: Schemas) -> bool:
    """Whether the file has options for other languages, but not for these, which usually have some."""
    hinted = _hinted(file, schemas)
    return bool(languages and hinted) and {*hinted, *NEED_NO_OPTION}.isdisjoint(languages)


def severity_for(languages: Iterable[str], file: str, schemas: Schemas) -> str:
    """For what only some languages suffer: an error needs a reason to think that one of them is in use."""
    return "error" if is_certain(languages, file, schemas) else "warning"


def java_verifies(field: Field) -> bool:
    """Whether Java rejects text that is not UTF-8 in this string field."""
    by_option = scalar(field.file.options, "java_string_check_utf8") == "true"
    return field.verifies_utf8 or by_option or field.features["java.utf8_validation"] == "VERIFY"


def _hinted(name: str, schemas: Schemas) -> tuple[str, ...]:
    """In either version, so that removing an option does not hide what that breaks."""
    hints: list[str] = []
    for file in filter(None, (schemas.old.file(name), schemas.new.file(name))):
        hints += [*file.options, *scalars(file.node, "import"), *scalars(file.node, "import_option")]
    return hinted_languages(hints)
