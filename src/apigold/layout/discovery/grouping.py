"""Putting units together into as few projects as can be compiled."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from apigold.layout.discovery.imports import ImportFinder, Reach
from apigold.layout.discovery.inventory import Inventory
from apigold.layout.discovery.units import Unit
from apigold.project.values import ImportRoot


class Group(NamedTuple):
    units: list[Unit]
    claims: dict[str, str]
    roots: dict[ImportRoot, None]

    def admits(self, reach: Reach) -> bool:
        return all(self.claims.get(claim, path) == path for claim, path in reach.claims.items())

    def add(self, unit: Unit, reach: Reach) -> None:
        self.units.append(unit)
        self.claims.update(reach.claims)
        self.roots.update(reach.roots)


def grouped(units: Sequence[Unit], finder: ImportFinder, inventory: Inventory) -> tuple[list[Group], dict[str, str]]:
    """The groups, and for each file that is only a copy, its original."""
    groups: list[Group] = []
    variants: list[Group] = []
    originals: dict[str, str] = {}
    copies: dict[str, str] = {}
    for whole in sorted(
        units, key=lambda unit: (not unit.is_buf, unit.source.count(os.sep), -len(unit.names), unit.source)
    ):
        for index, (unit, reach) in enumerate(_parts(whole, finder)):
            digests = {path: inventory.digests[path] for path in unit.names}
            if all(digest in originals for digest in digests.values()):
                copies |= {path: originals[digest] for path, digest in digests.items()}
                continue
            originals = {digest: path for path, digest in digests.items()} | originals
            # A unit's later parts share its folder, so each is a project of its own.
            _fitting(reach, groups if index == 0 else variants, may_share=index == 0).add(unit, reach)
    return groups + variants, copies


def _parts(unit: Unit, finder: ImportFinder) -> list[tuple[Unit, Reach]]:
    """The unit itself, unless it declares something twice, as variants of one schema do."""
    if (reach := finder.reach(unit)).is_consistent:
        return [(unit, reach)]
    files = [(file, finder.reach(file)) for file in (unit.with_only([path]) for path in unit.names)]
    parts: list[Group] = []
    # The files that reach furthest come first, so that each keeps its imports with it.
    for file, reach in sorted(files, key=lambda pair: (-len(pair[1].claims), min(pair[0].names).count(os.sep))):
        _fitting(reach, parts, may_share=True).add(file, reach)
    largest_first = sorted(parts, key=lambda part: -len(part.units))
    return [
        (
            unit.with_only(sorted(path for file in part.units for path in file.names)),
            Reach(part.claims, part.roots, [], True),
        )
        for part in largest_first
    ]


def _fitting(reach: Reach, groups: list[Group], may_share: bool) -> Group:
    for group in groups if may_share else ():
        if group.admits(reach):
            return group
    groups.append(Group([], {}, {}))
    return groups[-1]
