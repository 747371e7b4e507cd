"""The errors and notes for a pin whose dependency has moved to another version, or is in use at several."""

from collections.abc import Sequence

from apigold.base.errors import CompileFailedError
from apigold.files.tree import Tree
from apigold.layout.dependencies.dependency import Dependency
from apigold.store.pins import Pin


def outdated_pin(name: str, pin: Pin, origin: Dependency, tree: Tree) -> CompileFailedError:
    """Explain that an upgrade cannot be judged, because the new files are not on this machine."""
    if not origin.command:
        return CompileFailedError(
            f"{name} is pinned at {pin.version}, but {origin.name} now comes from a folder that is absent here. "
            "Put the folder in place, then run `apigold --update`"
        )
    if origin.is_provisional and not origin.version:
        return CompileFailedError(
            f"{tree.label(origin.named_in)}: {name} is pinned at {pin.version}, but the files on this machine do not "
            f"settle which version of {origin.name} the build now uses. Run `{origin.command}`, or pass -I with its "
            "jar or folder"
        )
    return CompileFailedError(
        f"{tree.label(origin.named_in)}: {origin.name} is now at {origin.version or 'no locked version'}, "
        f"but {name} is pinned at {pin.version}, and the new files are not on this machine. "
        f"Run `{origin.command}`, then `apigold --update`"
    )


def ambiguous_upgrade(name: str, pin: Pin, origin: Dependency, tree: Tree) -> CompileFailedError:
    """Explain that an upgrade cannot be judged, because the pin may hold another user's version of the file."""
    return CompileFailedError(
        f"{tree.label(origin.named_in)}: {origin.name} {origin.version} changes {name}, but one pin stands for several "
        f"versions ({pin.version}), so the upgrade cannot be judged. Give each of its users a `[[projects]]` entry in "
        "a change of its own, and upgrade after that"
    )


def several_versions(origins: Sequence[Dependency]) -> str:
    """Explain that several versions of one dependency are in use. Return nothing if there is only one."""
    versions = sorted({each.version for each in origins if each.version})
    if len(versions) < 2:
        return ""
    return (
        f"{origins[0].name} is used at {' and '.join(versions)}, but a project compiles with one version. "
        "To judge each user against its own, give it a `[[projects]]` entry"
    )


def unlocked_and_absent(origin: Dependency) -> str:
    return f"{origin.name} is absent here and has no locked version, so its pins were used and its changes are not seen"


def only_options(origin: Dependency) -> str:
    return f"{origin.name} has changed and is absent here. Its pins were used, since the schema takes only its options"


def perhaps_raised(origin: Dependency) -> str:
    return (
        f"the build's dependencies have changed, and one that is absent here may raise {origin.name} above "
        f"{origin.version}. Run `{origin.command}` to have that judged"
    )


def perhaps_outdated(origin: Dependency) -> str:
    return (
        f"{origin.name} was fetched before its version was last edited, so it may be out of date. "
        f"Run `{origin.command}`, then `apigold --update`"
    )
