"""Which languages a project uses: those that it names, or else those that its generators and options show."""

from collections.abc import Iterable

from apigold.base.languages import OTHER, TITLES, hinted_by_golden
from apigold.base.text_tree import scalar
from apigold.compare.pair import Schemas
from apigold.schema.model import Field


def titles(languages: Iterable[str]) -> str:
    return " and ".join(TITLES[language] for language in languages)


def in_use(file: str, schemas: Schemas) -> set[str]:
    """Empty where there is nothing to go by."""
    if named := schemas.preferences.languages:
        return set(named)
    evidence = schemas.preferences.evidence()
    # The file's old options count too, so that removing one does not hide what that breaks.
    old = schemas.old.file(file)
    return {*evidence.generated, *evidence.hinted, *(hinted_by_golden(old.node) if old else ())} - {OTHER}


def is_list_complete(schemas: Schemas) -> bool:
    """Options alone rule no language out."""
    if schemas.preferences.languages:
        return True
    generated = schemas.preferences.evidence().generated
    return bool(generated) and OTHER not in generated


def possible(languages: tuple[str, ...], file: str, schemas: Schemas) -> tuple[str, ...]:
    """Those that the project has not ruled out."""
    if not languages or not is_list_complete(schemas):
        return languages
    used = in_use(file, schemas)
    return tuple(language for language in languages if language in used)


def is_certain(languages: Iterable[str], file: str, schemas: Schemas) -> bool:
    """Whether one of them is known to be in use."""
    return not in_use(file, schemas).isdisjoint(languages)


def severity_for(languages: Iterable[str], file: str, schemas: Schemas) -> str:
    """For what only some languages suffer: an error needs a reason to think that one of them is in use."""
    return "error" if is_certain(languages, file, schemas) else "warning"


def java_verifies(field: Field) -> bool:
    """Whether Java rejects text that is not UTF-8 in this string field."""
    by_option = scalar(field.file.options, "java_string_check_utf8") == "true"
    return field.verifies_utf8 or by_option or field.features["java.utf8_validation"] == "VERIFY"
