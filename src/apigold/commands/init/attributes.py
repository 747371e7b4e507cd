"""Marks the goldens as generated files, so that GitHub and GitLab fold them away in a review."""

import os

from apigold.base.errors import ApigoldError
from apigold.base.results import Report
from apigold.commands.check import in_project
from apigold.files.tree import read_if_exists, shown
from apigold.store import names

_FILE = ".gitattributes"
_LINES = f"""# Reviews fold away the goldens and pins. The ledger stays visible, since it records accepted breaks.
/*{names.SUFFIX} linguist-generated=true
/{names.FILES}** linguist-generated=true
/{names.IMPORTS}** linguist-generated=true
/{names.PINS}** linguist-generated=true
/{names.LEDGER}** linguist-generated=false
"""


def mark_as_generated(goldens_folder: str, project: str) -> Report:
    """Add the marks to the goldens folder's own `.gitattributes`, unless that file already says what is generated."""
    path = os.path.join(goldens_folder, _FILE)
    before = read_if_exists(path)
    if before and b"linguist-generated" in before:
        return Report()
    try:
        with open(path, "ab") as file:
            file.write((b"\n" if before else b"") + _LINES.encode())
    except OSError as error:
        raise ApigoldError(f"{shown(path)}: cannot write: {error.strerror}") from error
    written = in_project([_FILE], goldens_folder, project)
    return Report(created=written) if before is None else Report(rewritten=written)
