"""Which languages count: all of them, unless `languages` or a buf.gen.yaml of known plugins rules some out."""

from collections.abc import Iterable

from apigold.base.text_tree import scalar
from apigold.compare.pair import Schemas
from apigold.languages import OTHER, TITLES, UNMODELLED, language_of_word, suggested_by_golden, with_foundations
from apigold.schema.model import Field


def titles(languages: Iterable[str]) -> str:
    return " and ".join(TITLES[language] for language in languages)


def in_use(file: str, schemas: Schemas) -> set[str]:
    """Return the languages that are known to be in use. Others may be too, unless `is_list_complete`."""
    if named := schemas.preferences.languages:
        related = [language for name in named for language in UNMODELLED.get(name, ())]
        return with_foundations([*map(language_of_word, named), *named, *related]) & TITLES.keys()
    evidence = schemas.preferences.evidence()
    # The file's old options count too, so that removing one does not hide what that breaks.
    old = schemas.old.file(file)
    return {*evidence.generated, *evidence.suggested, *(suggested_by_golden(old.node) if old else ())} - {OTHER}


def is_list_complete(file: str, schemas: Schemas) -> bool:
    """Say whether the project has listed the languages for this file. Options alone rule no language out.

    Neither does a list with an unknown name in it, since that generator may be built on any other's code.
    """
    if named := schemas.preferences.languages:
        return all(name in TITLES or name in UNMODELLED for name in named)
    evidence = schemas.preferences.evidence()
    return bool(evidence.generated) and OTHER not in evidence.generated and evidence.is_generated_from(file)


def not_ruled_out(languages: tuple[str, ...], file: str, rule_id: str, schemas: Schemas) -> tuple[str, ...]:
    """Return those of the languages that the project has not ruled out.

    Only `languages` can rule one out for a rule that the config makes an error by name.
    """
    is_insisted_on = rule_id in schemas.preferences.errors_by_name and not schemas.preferences.languages
    if not languages or is_insisted_on or not is_list_complete(file, schemas):
        return languages
    used = in_use(file, schemas)
    return tuple(language for language in languages if language in used)


def java_verifies(field: Field) -> bool:
    """Return whether Java rejects text that is not UTF-8 in this string field."""
    by_option = scalar(field.file.options, "java_string_check_utf8") == "true"
    return field.verifies_utf8 or by_option or field.features["java.utf8_validation"] == "VERIFY"
