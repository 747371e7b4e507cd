"""Decides which .proto files belong to the project, and so may be edited."""

import os

from apigold.files.tree import is_within
from apigold.loading.proto_schema import ProtoSchema
from apigold.project.workspace import Workspace


def editable_path(import_name: str, schema: ProtoSchema, workspace: Workspace) -> str | None:
    """Return the real path of a guarded file. Return None for a dependency, a pin, or a link out of the project.

    A source folder that the user named outside the project counts as part of it.
    """
    path = schema.source_path(import_name)
    if path is None or import_name not in schema.files.guarded:
        return None
    top = workspace.top_level or workspace.project
    homes = [top, *(root for root in schema.source_roots if not is_within(root, top))]
    real = os.path.realpath(path)
    return real if any(is_within(real, os.path.realpath(home)) for home in homes) else None
