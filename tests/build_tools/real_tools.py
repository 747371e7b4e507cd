"""Takes a project from `init` through a harmless upgrade and a breaking one, with the real Maven, Gradle and Bazel.

`make test-build-tools` installs the tools and runs this file. Every repository is a local folder. Each upgrade is
fetched with the very command that apigold asks for.
"""

import base64
import functools
import hashlib
import http.server
import json
import os
import re
import sys
import threading
import zipfile

import pytest
from build_layouts import (
    AMOUNT,
    adopt,
    amount,
    imports_bom,
    jar,
    manages,
    needs,
    order,
    pinned,
    pom,
    to_maven_repository,
)
from support import REPOSITORY, Project, spawn

TOOLS = REPOSITORY / os.environ.get("BUILD_TOOLS", ".build-tools")
RELEASES = {"1.0": "int64", "1.1": "int64", "2.0": "string"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    made = Project(tmp_path / "home")
    monkeypatch.setenv("HOME", str(made.root))
    monkeypatch.setenv("MAVEN_OPTS", f"-Duser.home={made.root}")
    monkeypatch.setenv("GRADLE_USER_HOME", str(made / ".gradle"))
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], f"{TOOLS}/gradle/bin", f"{TOOLS}/bazel/bin"]))
    monkeypatch.delenv("XDG_CACHE_HOME")
    return made


@pytest.fixture
def jars(tmp_path):
    """A Maven repository, in which each release of `billing` and of the BOM leads to the same release of `money`."""
    repository = Project(tmp_path / "repository")
    for version, kind in RELEASES.items():
        to_maven_repository(repository, "money", version, source=amount(kind))
        to_maven_repository(repository, "billing", version, needs(f"money:{version}"))
        to_maven_repository(repository, "bom", version, "<packaging>pom</packaging>" + manages(f"money:{version}"))
    return repository


def fetch_as_told(project, *arguments):
    command = re.search(r"[Rr]un `([^`]+)`", project.run(*arguments).expect(2).err)[1]
    spawn("bash", "-c", command, cwd=project.root).expect(0)


def upgrade_twice(project, declare):
    project.write(".gitignore", "/bazel-*\n.gradle\nbuild\ntarget\n")
    order(project)
    declare("1.0")
    fetch_as_told(project, "init")
    adopt(project)
    for version, code in (("1.1", 0), ("2.0", 1)):
        declare(version)
        fetch_as_told(project)
        project.run().expect(code)
    project.run("--update", "--accept", "Upstream did it").expect(0, "money.Amount.units")


@pytest.mark.parametrize(
    "body", [needs("billing:@V"), imports_bom("@V") + needs("billing:1.0")], ids=["nearest", "bom"]
)
def test_maven(project, home, jars, body):
    # `central` is redefined so that nothing is asked of the network. Debian's repository has the plugin.
    places = {"central": "file:///usr/share/maven-repo", "acme": jars.root.as_uri()}
    lists = "".join(
        f"<{many}>"
        + "".join(f"<{one}><id>{n}</id><url>{url}</url></{one}>" for n, url in places.items())
        + f"</{many}>"
        for many, one in (("repositories", "repository"), ("pluginRepositories", "pluginRepository"))
    )
    profile = f"<profiles><profile><id>local</id>{lists}</profile></profiles>"
    active = "<activeProfiles><activeProfile>local</activeProfile></activeProfiles>"
    home.write(".m2/settings.xml", f"<settings>{profile}{active}</settings>")
    project.write(".mvn/maven.config", "-o -Daether.offline.protocols=file")
    plugin = "<artifactId>maven-dependency-plugin</artifactId><version>3.5.0</version>"
    build = f"<build><plugins><plugin>{plugin}</plugin></plugins></build>"
    upgrade_twice(
        project, lambda version: project.write("pom.xml", pom("shop", "1", body.replace("@V", version) + build))
    )
    assert 'at version "2.0"' in pinned(project)


@pytest.fixture
def served(jars):
    """The repository on a loopback port, because Gradle caches only what it downloads."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=jars.root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("is_locked", [False, True], ids=["catalog", "lock file"])
def test_gradle(project, home, served, is_locked):
    home.write(".gradle/gradle.properties", "org.gradle.daemon=false\n")
    project.write("settings.gradle", "")
    project.write("src/main/java/Shop.java", "class Shop {}")
    start = f"plugins {{ id 'java' }}\nrepositories {{ maven {{ url = '{served}'; allowInsecureProtocol = true }} }}\n"

    def declare(version):
        if is_locked:
            locking = "dependencyLocking { lockAllConfigurations() }"
            project.write(
                "build.gradle", f"{start}{locking}\ndependencies {{ implementation 'com.acme:money:{version}' }}"
            )
            if version == "1.0":
                project.write("gradle.lockfile", "com.acme:money:0.1=compileClasspath,runtimeClasspath\n")
        else:
            project.write("gradle/libs.versions.toml", f'[libraries]\nacme-billing = "com.acme:billing:{version}"\n')
            project.write("build.gradle", f"{start}dependencies {{ implementation libs.acme.billing }}")

    upgrade_twice(project, declare)
    assert 'at version "2.0"' in pinned(project)


@pytest.fixture
def registry(project, home, tmp_path, monkeypatch):
    """A Bazel registry with every release. The workspace is set up to use it, and to need nothing else."""
    made = Project(tmp_path / "registry")
    for version, kind in RELEASES.items():
        module = f'module(name = "money", version = "{version}")'
        build = f'filegroup(name = "protos", srcs = ["{AMOUNT}"], visibility = ["//visibility:public"])'
        archive = made.write(f"{version}.zip", jar({"MODULE.bazel": module, "BUILD": build, AMOUNT: amount(kind)}))
        integrity = "sha256-" + base64.b64encode(hashlib.sha256(archive.read_bytes()).digest()).decode()
        made.write(f"modules/money/{version}/MODULE.bazel", module)
        made.write(
            f"modules/money/{version}/source.json", json.dumps({"url": archive.as_uri(), "integrity": integrity})
        )
    # Bazel's built-in module depends on a dozen others. Nothing is loaded from them, so each is only a name here.
    with zipfile.ZipFile(TOOLS / "bazel/bin/bazel-real") as binary:
        built_in = binary.read("embedded_tools/MODULE.bazel").decode()
    for name, version in re.findall(r'bazel_dep\(name = "(.*?)", version = "(.*?)"', built_in):
        made.write(f"modules/{name}/{version}/MODULE.bazel", f'module(name = "{name}", version = "{version}")')
        made.write(f"modules/{name}/{version}/source.json", made.read("modules/money/1.0/source.json"))
    monkeypatch.setenv("JAVA_HOME", str(TOOLS / "bazel/lib/jvm"))
    options = [
        f"--registry={made.root.as_uri()} --repository_cache={tmp_path}/downloads",
        "--incompatible_autoload_externally= --host_platform=//:here --platforms=//:here",
    ]
    home.write(".bazelrc", "".join(f"common {line}\n" for line in options))
    project.write("BUILD", 'platform(name = "here")\nfilegroup(name = "all_protos", srcs = ["@money//:protos"])')
    return made


@pytest.mark.parametrize("rule", ["bazel_dep", "http_archive"])
def test_bazel(project, registry, rule):
    def declare(version):
        load = 'http_archive = use_repo_rule("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")'
        archive = f'{load}\nhttp_archive(name = "money", url = "{registry.root.as_uri()}/{version}.zip")'
        project.write(
            "MODULE.bazel", archive if rule == "http_archive" else f'bazel_dep(name = "money", version = "{version}")'
        )

    upgrade_twice(project, declare)


@pytest.mark.parametrize(("kind", "code"), [("int64", 0), ("string", 1)])
def test_the_action_fetches_a_go_module(project, home, tmp_path, monkeypatch, kind, code):
    proxy = Project(tmp_path / "proxy")
    for version, source in (("v1.0.0", amount("int64")), ("v1.1.0", amount(kind))):
        proxy.write(f"x.org/money/@v/{version}.info", json.dumps({"Version": version}))
        proxy.write(f"x.org/money/@v/{version}.mod", "module x.org/money\n")
        proxy.write(f"x.org/money/@v/{version}.zip", jar({f"x.org/money@{version}/proto/{AMOUNT}": source}))
    settings = {"GOPROXY": proxy.root.as_uri(), "GOSUMDB": "off", "GOMODCACHE": str(home / "modules")}
    for name, value in (settings | {"GOFLAGS": "-modcacherw"}).items():
        monkeypatch.setenv(name, value)
    order(project)
    project.write("go.mod", "module shop\ngo 1.18\nrequire x.org/money v1.0.0\n")
    fetch_as_told(project, "init")
    adopt(project)
    project.write("go.mod", project.read("go.mod").replace("v1.0.0", "v1.1.0"))
    project.commit()
    inputs = {"APIGOLD_HOME": sys.prefix, "DEFAULT_BRANCH": "main", "INPUT_AGAINST": "main"}
    spawn("bash", REPOSITORY / "action/check.sh", env=inputs).expect(code, "go mod download x.org/money")
