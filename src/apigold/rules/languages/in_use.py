"""Which languages count: all of them, unless `languages` or a buf.gen.yaml of known plugins rules some out."""

from collections.abc import Iterable

from apigold.base.text_tree import scalar
from apigold.compare.pair import Schemas
from apigold.languages import OTHER, TITLES, suggested_by_golden
from apigold.schema.model import Field


def titles(languages: Iterable[str]) -> str:
    return " and ".join(TITLES[language] for language in languages)


def in_use(file: str, schemas: Schemas) -> set[str]:
    """Return the languages that are known to be in use. Others may be too, unless `is_list_complete`."""
    if named := schemas.preferences.languages:
        return set(named)
    evidence = schemas.preferences.evidence()
    # The file's old options count too, so that removing one does not hide what that breaks.
    old = schemas.old.file(file)
    return {*evidence.generated, *evidence.suggested, *(suggested_by_golden(old.node) if old else ())} - {OTHER}


def is_list_complete(schemas: Schemas) -> bool:
    """Say whether the project has listed its languages. Options alone rule no language out."""
    if schemas.preferences.languages:
        return True
    generated = schemas.preferences.evidence().generated
    return bool(generated) and OTHER not in generated


def not_ruled_out(languages: tuple[str, ...], file: str, schemas: Schemas) -> tuple[str, ...]:
    """Return those of the languages that the project has not ruled out."""
    if not languages or not is_list_complete(schemas):
        return languages
    used = in_use(file, schemas)
    return tuple(language for language in languages if language in used)


def java_verifies(field: Field) -> bool:
    """Return whether Java rejects text that is not UTF-8 in this string field."""
    by_option = scalar(field.file.options, "java_string_check_utf8") == "true"
    return field.verifies_utf8 or by_option or field.features["java.utf8_validation"] == "VERIFY"
