"""A run's stored data, before any of it is read. A run with nothing to judge imports no more of this package."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from apigold.data.reading.files import DataFile
from apigold.project.workspace import Workspace

if TYPE_CHECKING:
    from apigold.schema.model import Field


def _never(_: object) -> bool:
    return False


class Provenance(NamedTuple):
    """Data can be newer than the old schema. These tell when an unknown number in it is the new field's own doing."""

    is_rewritten: Callable[[DataFile], bool] = _never  # Git tracks the file, and the branch has changed it.
    is_in_goldens: Callable[["Field"], bool] = _never  # The branch's own goldens have the field already.
    is_in_another_base: Callable[["Field"], bool] = _never


class StoredData(NamedTuple):
    """`is_partial` says that the run has only a part of the schema, which need not have the config's messages."""

    files: Sequence[DataFile]
    workspace: Workspace
    shows_values: bool
    is_partial: bool
    provenance: Provenance = Provenance()
