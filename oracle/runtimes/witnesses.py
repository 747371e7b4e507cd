"""Collects apigold's witnesses for the rule examples, for `tests/cases/` and for the edits in `edits.py`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import apigold
from apigold.rules.catalog import all_rules
from oracle.runtimes.edits import EDITS
from tests.support import REPOSITORY, Project


class Proof(NamedTuple):
    """A finding that has a witness. `folder` holds the edit's `before/` and `after/`."""

    edit: str
    folder: Path
    finding: apigold.Finding

    @property
    def key(self) -> str:
        return f"{self.edit} {self.finding.rule} {self.finding.symbol}"


def written_edits(scratch: Path) -> Iterator[tuple[str, Path]]:
    """Yield each edit's name and folder, after writing those that are not on disk into `scratch`."""
    texts = {f"rule/{rule.id}": (rule.before, rule.after, rule.example_settings) for rule in all_rules().values()}
    texts |= {f"edit/{name}": (*versions, "") for name, versions in EDITS.items()}
    for name, (before, after, settings) in texts.items():
        project = Project(scratch / name)
        project.schema("before", before)
        project.schema("after", after)
        project.write("apigold.toml", settings)
        yield name, project.root
    for before in sorted(REPOSITORY.glob("tests/cases/*/before")):
        yield f"case/{before.parent.name}", before.parent


def proofs(scratch: Path) -> list[Proof]:
    no_settings, found = Project(scratch).write("apigold.toml", ""), []
    for name, folder in written_edits(scratch):
        config = folder / "apigold.toml" if (folder / "apigold.toml").exists() else no_settings
        imports = list(folder.glob("after/imported"))
        report = apigold.diff(folder / "before", folder / "after", config=config, import_paths=imports, cache=False)
        found += [Proof(name, folder, finding) for finding in report.findings if finding.witness]
    return found
