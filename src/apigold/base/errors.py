"""The failures that mean "could not check"."""

from collections.abc import Iterable


class ApigoldError(Exception):
    """apigold could not check. The text names the file and the cause."""


class NoSchemaError(ApigoldError):
    """A source is missing, or holds no schema."""


class CompileFailedError(ApigoldError):
    """The .proto files could be read, but are no valid schema."""


class MissingImportError(CompileFailedError):
    """Some imports are in no import root and no dependency."""


class UnreadableGoldenError(ApigoldError):
    """A golden or ledger file is damaged. `holder` is the snapshot that it belongs to."""

    def __init__(self, message: str, holder: object) -> None:
        super().__init__(message)
        self.holder = holder


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence ending that offers the nearest choice, or nothing if none is near."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), list(by_folded), n=1)
    return f"; did you mean {by_folded[nearest[0]]}?" if nearest else ""
