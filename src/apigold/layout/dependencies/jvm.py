"""What Maven and Gradle share: the layout of a Maven repository, and the dependencies that a jar brings along."""

import os
import re

from apigold.files.archive import ArchiveFolder
from apigold.files.tree import Tree
from apigold.layout.dependencies.dependency import Dependency, PackageManager, may_hold_schemas
from apigold.layout.dependencies.formats.pom import Artifact, Pom, expanded, parse_xml

# Gradle ranks these words of a version in this order. Any other word comes between `dev` and `rc`.
_QUALIFIERS = {"dev": -1, "rc": 1, "snapshot": 2, "final": 3, "ga": 4, "release": 5, "sp": 6}


class JvmBuildTool(PackageManager):
    """A build tool whose dependencies are jars. A dependency's `location` is the path of its jar."""

    def with_files(self, dependency: Dependency) -> Dependency:
        if not os.path.isfile(dependency.location):
            return dependency
        return dependency._replace(roots=(ArchiveFolder(dependency.location, self.build_files.disk),))


def as_dependency(artifact: Artifact, jar: str, named_in: str, used_by: frozenset[str]) -> Dependency:
    """Describe a resolved artifact. One whose version is not exact gets neither a version nor files."""
    is_snapshot = artifact.version.endswith("-SNAPSHOT")
    return Dependency(
        artifact.name,
        artifact.version if artifact.is_exact else "",
        named_in=named_in,
        location=jar if artifact.is_exact else "",
        used_by=used_by,
        is_locked=not is_snapshot,
        is_editable=is_snapshot,
        is_provisional=not artifact.is_exact,
        is_likely_source=may_hold_schemas(artifact.artifact),
    )


def passed_on(pom: Pom, exclusions: tuple[str, ...]) -> list[Artifact]:
    """List the dependencies that a jar's users get with it. Each inherits the exclusions of the path that led to it."""
    return [
        each._replace(exclusions=(*each.exclusions, *exclusions))
        for each in pom.dependencies
        if each.scope in ("", "compile", "runtime") and each.optional != "true" and not each.is_excluded_by(exclusions)
    ]


def path_in_repository(repository: str, artifact: Artifact, extension: str = "") -> str:
    folders = (*artifact.group.split("."), artifact.artifact, artifact.version)
    return os.path.join(repository, *folders, artifact.file_name(extension))


def local_maven_repository(disk: Tree) -> str:
    """Return the folder that the user's settings.xml names as the local repository, or else Maven's default."""
    home = os.path.expanduser("~")
    settings = os.path.join(home, ".m2", "settings.xml")
    named = parse_xml(disk, settings).findtext("localRepository", "").strip() if os.path.isfile(settings) else ""
    variables = {"user.home": home} | {f"env.{name}": value for name, value in os.environ.items()}
    return expanded(named, variables) or os.path.join(home, ".m2", "repository")


def gradle_order(version: str) -> list[tuple[int, int, str]]:
    """Return a key that sorts versions as Gradle does, in which `1.0-rc1` < `1.0` < `1.0.0`."""
    parts = re.findall(r"[0-9]{1,30}|[^0-9._+-]+", version)
    key = [(2, int(part), "") if part.isdecimal() else (0, _QUALIFIERS.get(part.lower(), 0), part) for part in parts]
    return [*key, (1, 0, "")]
