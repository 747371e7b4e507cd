"""What a file's options say about the languages that it is generated for."""

from collections.abc import Iterable

from apigold.base.results import LANGUAGES

# Projects use these without ever setting an option, so no file shows that they are not in use.
NEED_NO_OPTION = ("cpp", "python", "typescript")

_OPTION_PREFIXES = {"java": "java_", "go": "go_package", "cpp": "cc_", "csharp": "csharp_", "python": "py_"}


def hinted_languages(options_and_imports: Iterable[str]) -> tuple[str, ...]:
    """A language shows in the name of a file option, or in the import that its features need."""
    found = set()
    for text in options_and_imports:
        for language, prefix in _OPTION_PREFIXES.items():
            is_option = text.startswith(prefix) and "." not in text
            if is_option or text == f"google/protobuf/{language}_features.proto":
                found.add(language)
    return tuple(language for language in LANGUAGES if language in found)
