"""buf.yaml's `breaking:` section, as settings of ours."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apigold.base.results import LEVELS
from apigold.commands.init.config_text import Table
from apigold.files.documents import laid_out_as
from apigold.files.tree import Tree, is_within, relative
from apigold.project.buf_rules import BUF_RULES, CATEGORY_LEVELS
from apigold.sources.discovery import Project
from apigold.sources.layout.buf_config import Module

# A package whose last part is like v1alpha1, v2beta, v1p1beta1 or v1test.
_UNSTABLE_PACKAGES = ["*.v[0-9]*alpha*", "*.v[0-9]*beta*", "*.v[0-9]*test*"]


class _Translation(NamedTuple):
    level: str | None
    severity: dict[str, str]
    overrides: list[Table]
    notes: list[str]


def policy_of(project: Project, top: str, tree: Tree) -> tuple[Table, list[str]]:
    """The config's keys, and notes on what could not be carried over."""
    modules = [module for unit in project.units for module in unit.modules]
    found = [(_translated(module, top, tree), module) for module in modules if module.breaking]
    if not found:
        return {}, []
    notes = list(dict.fromkeys(note for translation, _ in found for note in translation.notes))
    overrides = [override for translation, _ in found for override in translation.overrides]
    first = found[0][0]
    is_uniform = all(module.breaking == found[0][1].breaking for module in modules if module.named_in)
    if is_uniform:
        table: Table = {"level": first.level, "severity": first.severity}
    else:
        table = {}
        # The last entry wins, so the inner modules come later, and what is ignored last.
        for translation, module in sorted(found, key=lambda pair: -len(pair[1].root)):
            entry = {"files": [_glob(module.root, top)], "level": translation.level, "severity": translation.severity}
            if translation.level or translation.severity:
                overrides.insert(0, _without_empty(entry))
    unique = [override for index, override in enumerate(overrides) if override not in overrides[:index]]
    return _without_empty(table | {"overrides": unique}), notes


def _translated(module: Module, top: str, tree: Tree) -> _Translation:
    label, section = tree.label(module.named_in), module.breaking
    notes: list[str] = []
    with laid_out_as("a buf configuration", label):
        used = [str(name) for name in section.get("use") or ["FILE"]]
        active = _rules_in(used)
        severity = _turned_down(section.get("except") or (), active, f"{label}: except", notes)
        overrides: list[Table] = []
        if files := _globs(section.get("ignore") or (), module, top, tree):
            overrides.append({"files": files, "severity": {"*": "info"}})
        by_paths: dict[tuple[str, ...], list[str]] = {}
        for name, paths in (section.get("ignore_only") or {}).items():
            by_paths.setdefault(tuple(_globs(paths, module, top, tree)), []).append(name)
        for paths, ignored in by_paths.items():
            lowered = _turned_down(
                ignored, active - _rules_in(section.get("except") or ()), f"{label}: ignore_only", notes
            )
            if paths and lowered:
                overrides.append({"files": list(paths), "severity": lowered})
        if section.get("ignore_unstable_packages"):
            overrides.append({"symbols": _UNSTABLE_PACKAGES, "severity": {"*": "info"}})
        unknown = [
            key for key in section if key not in ("use", "except", "ignore", "ignore_only", "ignore_unstable_packages")
        ]
    unknown += [
        name for name in used if name not in CATEGORY_LEVELS and not (name in BUF_RULES and BUF_RULES[name].ours)
    ]
    if unknown:
        notes.append(f"{label}: apigold has no equivalent of {', '.join(map(str, unknown))}")
    level = max(filter(None, map(_level_of, used)), key=LEVELS.index, default=None)
    if level and not CATEGORY_LEVELS.keys() & set(used):
        notes.append(f"{label} lists single rules; apigold runs all of its own, at the level {level} that they imply")
    return _Translation(level, severity, overrides, notes)


def _rules_in(names: Iterable[str]) -> set[str]:
    """A name is a rule's or a category's."""
    named = set(names)
    return {name for name, rule in BUF_RULES.items() if name in named or named.intersection(rule.categories)}


def _level_of(name: str) -> str | None:
    categories = BUF_RULES[name].categories if name in BUF_RULES else [name]
    return min((CATEGORY_LEVELS[c] for c in categories if c in CATEGORY_LEVELS), key=LEVELS.index, default=None)


def _turned_down(names: Sequence[str], active: set[str], label: str, notes: list[str]) -> dict[str, str]:
    """A rule of ours stays on while it does the work of some rule that buf still runs."""
    still_needed = {ours for name in active - _rules_in(names) for ours in BUF_RULES[name].ours}
    lowered = {
        ours: "info" for name in sorted(_rules_in(names)) for ours in BUF_RULES[name].ours if ours not in still_needed
    }
    for name in names:
        if name not in BUF_RULES and name not in CATEGORY_LEVELS:
            notes.append(f"{label} {name} has no equivalent")
        elif name in BUF_RULES and (kept := [ours for ours in BUF_RULES[name].ours if ours in still_needed]):
            notes.append(f"{label} {name} has no equivalent: {', '.join(kept)} does more than that, and stays on")
    return lowered


def _globs(paths: Iterable[str], module: Module, top: str, tree: Tree) -> list[str]:
    """For those of the paths that have files of the module. buf's paths start at its configuration."""
    found = []
    for written in paths:
        path = os.path.normpath(os.path.join(os.path.dirname(module.named_in), written))
        if is_within(module.root, path):
            found.append(_glob(module.root, top))
        elif module.holds(path) and tree.kind(path):
            found.append(_glob(path, top))
    return found


def _glob(path: str, top: str) -> str:
    """By path, since the import names of two modules may start alike."""
    return "./**" if path == top else f"./{relative(path, top)}"


def _without_empty(table: Table) -> Table:
    return {key: value for key, value in table.items() if value}
