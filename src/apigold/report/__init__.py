"""An outcome as text, in each format. Only the module of the format in use is imported."""

import importlib
from typing import NamedTuple

from apigold.engine.outcome import Outcome

FORMATS = ("text", "json", "markdown", "changelog", "html", "sarif", "junit", "github", "gitlab")


class Style(NamedTuple):
    """`verbosity` is -1, 0 or 1. The commands are printed as remedies."""

    update_command: str = "apigold --update"
    accept_flag: str = "--accept"
    only_flag: str | None = "--only"
    fix_command: str | None = "apigold --fix"
    staged: bool = False
    color: bool = False
    verbosity: int = 0


def render(format_name: str, outcome: Outcome, style: Style) -> str:
    return str(importlib.import_module(f"{__name__}.as_{format_name}").render(outcome, style))
