"""Writes the table of settings into reference.md, or with --print to standard output."""

import re
import sys
from pathlib import Path

from apigold.project.settings import SETTINGS

HEADER = "| Key | Flag | Meaning | Default |\n|---|---|---|---|\n"


def row(setting):
    spec = setting.spec
    flags = ", ".join(f"`{flag} {spec.metavar}`".replace(" `", "`") for flag in spec.flags.split())
    default = f"`{setting.default}`" if setting.default else ""
    cells = [f"`{setting.key}`", flags.replace("|", "\\|"), spec.help, default]
    return f"| {' | '.join(cells)} |\n"


table = HEADER + "".join(map(row, SETTINGS.values()))
if "--print" in sys.argv:
    sys.stdout.write(table)
else:
    page = Path(__file__).with_name("reference.md")
    text = re.sub(re.escape(HEADER) + r"(?:\|.*\n)*", lambda _: table, page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8", newline="\n")
