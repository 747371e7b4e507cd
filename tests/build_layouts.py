"""Writes jars, POMs and Bazel modules where Maven, Gradle and Bazel keep them."""

import hashlib
import io
import zipfile

from support import proto

AMOUNT = "money/amount.proto"


def amount(kind, more=""):
    return proto(f"package money; message Amount {{ {kind} units = 1; }} {more}")


def order(project, path="src/main/proto/order.proto"):
    project.write(path, proto(f'import "{AMOUNT}"; message Order {{ money.Amount total = 1; }}'))


def jar(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def coordinates(artifact, version=""):
    return f"<groupId>com.acme</groupId><artifactId>{artifact}</artifactId>" + (
        f"<version>{version}</version>" if version else ""
    )


def needs(*entries):
    """Each entry is `artifact`, `artifact:version`, or `artifact:version:more XML`."""
    parts = ([*entry.split(":", 2), "", ""][:3] for entry in entries)
    listed = "".join(f"<dependency>{coordinates(name, version)}{more}</dependency>" for name, version, more in parts)
    return f"<dependencies>{listed}</dependencies>"


def manages(*entries):
    return f"<dependencyManagement>{needs(*entries)}</dependencyManagement>"


def imports_bom(version):
    return manages(f"bom:{version}:<type>pom</type><scope>import</scope>")


def pom(artifact, version, body=""):
    start = '<project xmlns="http://maven.apache.org/POM/4.0.0"><modelVersion>4.0.0</modelVersion>'
    return f"{start}{coordinates(artifact, version)}{body}</project>"


def artifact_files(artifact, version, body, source):
    files = {f"{artifact}-{version}.pom": pom(artifact, version, body).encode()}
    if "<packaging>pom" not in body:
        files[f"{artifact}-{version}.jar"] = jar({AMOUNT: source} if source else {"META-INF/MANIFEST.MF": ""})
    return files


def to_maven_repository(repository, artifact, version, body="", source=""):
    for name, content in artifact_files(artifact, version, body, source).items():
        repository.write(f"com/acme/{artifact}/{version}/{name}", content)
        repository.write(f"com/acme/{artifact}/{version}/{name}.sha1", hashlib.sha1(content).hexdigest())


def to_gradle_cache(home, artifact, version, body="", source=""):
    for name, content in artifact_files(artifact, version, body, source).items():
        folder = f"caches/modules-2/files-2.1/com.acme/{artifact}/{version}/{hashlib.sha1(content).hexdigest()}"
        home.write(f"{folder}/{name}", content)


def pinned(project):
    """The last line of the pin, which names its origin and version."""
    return project.read(f"goldens/pins/{AMOUNT}.pinned").splitlines()[-1]


def adopt(project, *arguments):
    """Run `init`, commit on main, and switch to a branch. Nothing that is committed may name this machine's folders."""
    project.git("init", "-qb", "main")
    result = project.run("init", *arguments).expect(0)
    project.commit()
    assert not any(
        str(project.root.parent) in project.read(name)
        for name in project.git("ls-files", "apigold.toml", "goldens").split("\n")
    )
    project.git("switch", "-qc", "bump")
    return result
