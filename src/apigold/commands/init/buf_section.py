"""Translates the `breaking:` section of one buf module into apigold's settings.

Where our rules do not divide the changes as buf's do, the stricter reading is taken, and a note says so.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from apigold.base.results import LEVELS
from apigold.files.documents import laid_out_as
from apigold.files.tree import Tree, is_within
from apigold.layout.buf_config import Module
from apigold.project.buf_rules import BUF_RULES, CATEGORY_LEVELS, FILE_OPTIONS, rules_named, rules_needing

_KEYS = ("use", "except", "ignore", "ignore_only", "ignore_unstable_packages")
# buf fails these changes, but our rules let some or all of them pass unless the config makes them errors.
STRICTER_IN_BUF = ("enum-value-retired", "field-retired", "file-moved", "oneof-removed", "type-moved")
FILE_OPTION_RULE = "file-option-changed"


class Exemption(NamedTuple):
    """Our rules that are switched off, and the file options that may change. `*` stands for every rule."""

    rules: tuple[str, ...] = ()
    file_options: tuple[str, ...] = ()


class ModulePolicy(NamedTuple):
    level: str
    errors: tuple[str, ...]  # Our rules that must be errors by name, since the level alone would let them pass.
    exemption: Exemption  # This applies to the whole module.
    ignores_unstable: bool


class Translation(NamedTuple):
    policy: ModulePolicy
    exempt_paths: dict[str, Exemption]
    notes: list[str]


def translate(module: Module, tree: Tree) -> Translation:
    """Return the settings under which apigold fails what buf fails in this module."""
    label, section, version = tree.label(module.named_in), module.breaking, module.version
    with laid_out_as("a buf configuration", label):
        used, excepted = _strings(section.get("use")) or ["FILE"], _strings(section.get("except"))
        ignored = _paths(_strings(section.get("ignore")), module)
        ignored_for = {
            str(name): _paths(_strings(paths), module) for name, paths in (section.get("ignore_only") or {}).items()
        }
    off = rules_named(excepted, version)
    active = rules_named(used, version) - off
    exemption = _exemption(off, active)
    notes = _without_equivalent(section, [*used, *excepted, *ignored_for])
    notes += _not_switched_off("except", excepted, version, active)

    exempt_paths = {}
    for path in sorted({path for paths in ignored_for.values() for path in paths}):
        names = [name for name, paths in ignored_for.items() if any(is_within(path, outer) for outer in paths)]
        off_here = rules_named(names, version)
        here = _exemption(off | off_here, active - off_here)
        if here != exemption:
            exempt_paths[path] = here
        notes += _not_switched_off("ignore_only", names, version, active - off_here)
    exempt_paths |= dict.fromkeys(ignored, Exemption(("*",)))
    for path in [path for path in exempt_paths if not tree.kind(path)]:
        notes.append(f"{tree.label(path)} does not exist, so its exemption is not carried over")
        del exempt_paths[path]

    if CATEGORY_LEVELS.keys().isdisjoint(used):
        level = max(map(_level_of, active), key=LEVELS.index, default="source")
        notes.append(f"`use` lists single rules; apigold runs all of its own, at the level {level} that they imply")
    else:
        level = max((CATEGORY_LEVELS[name] for name in used if name in CATEGORY_LEVELS), key=LEVELS.index)
    policy = ModulePolicy(level, _errors(active, level), exemption, bool(section.get("ignore_unstable_packages")))
    return Translation(policy, exempt_paths, [f"{label}: {note}" for note in notes] + _judged_by_effect(active))


def _strings(value: Any) -> list[str]:
    if not isinstance(value, list | None):
        raise TypeError
    return [str(item) for item in value or () if item]


def _paths(written: Iterable[str], module: Module) -> list[str]:
    """Resolve the paths of `ignore` or `ignore_only`. As in buf, a path counts only for a module that contains it."""
    start = os.path.dirname(module.named_in) if module.version == "v2" else module.root
    paths = (os.path.normpath(os.path.join(start, path)) for path in written)
    return [path for path in paths if is_within(path, module.root)]


def _level_of(buf_rule: str) -> str:
    return min((CATEGORY_LEVELS[category] for category in BUF_RULES[buf_rule].categories), key=LEVELS.index)


def _errors(active: set[str], level: str) -> tuple[str, ...]:
    errors = {
        ours
        for name in active
        for ours in BUF_RULES[name].ours
        if ours in STRICTER_IN_BUF or LEVELS.index(_level_of(name)) > LEVELS.index(level)
    }
    return tuple(sorted(errors))


def _exemption(off: set[str], active: set[str]) -> Exemption:
    """A rule of ours is switched off only if no rule that buf still runs needs it."""
    rules = {ours for name in off for ours in BUF_RULES[name].ours if active.isdisjoint(rules_needing(ours))}
    options = () if FILE_OPTION_RULE in rules else (FILE_OPTIONS[name] for name in off & FILE_OPTIONS.keys())
    return Exemption(tuple(sorted(rules)), tuple(sorted(options)))


def _not_switched_off(key: str, names: Iterable[str], version: str, active: set[str]) -> list[str]:
    """Return a note for each rule of ours that stays on although the config names it in an exemption."""
    notes = []
    for name in names:
        exempt = rules_named([name], version) - FILE_OPTIONS.keys()
        for ours in sorted({ours for rule in exempt for ours in BUF_RULES[rule].ours}):
            if needing := sorted(active & rules_needing(ours)):
                notes.append(f"{key} {name} has no equivalent: {ours} stays on, since it also enforces {needing[0]}")
    return notes


def _without_equivalent(section: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    unknown = [str(key) for key, value in section.items() if value and key not in _KEYS]
    unknown += [name for name in names if name not in CATEGORY_LEVELS and name not in BUF_RULES]
    return [f"apigold has no equivalent of {', '.join(dict.fromkeys(unknown))}"] if unknown else []


def _judged_by_effect(active: set[str]) -> list[str]:
    """Return a note on the rules under which buf fails any change, while apigold fails only a harmful one."""
    names = sorted(name for name in active if not BUF_RULES[name].ours or name == "RPC_SAME_IDEMPOTENCY_LEVEL")
    return [f"unlike buf, apigold passes a harmless change under {', '.join(names)}"] if names else []
