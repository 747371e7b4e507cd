"""Times apigold beside `buf breaking`, and prints the tables of docs/performance.md.

Usage: run.py [three] [small] [large] [releases] [growth] [history] [data]
"""

import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import corpus
import psutil

BIN = Path(sys.executable).parent
DOWNLOADS = Path(__file__).resolve().parent.parent / ".bench"
LEAF = "google/pubsub/v1/pubsub.proto"  # Nothing imports it.
HUB = "google/api/field_behavior.proto"  # Half of all files import it.
THREE = ("google/type/date.proto", "google/type/money.proto", "google/type/latlng.proto")
PROGRAMS = {"apigold": BIN / "apigold", "buf": BIN / "buf", "git": shutil.which("git")}
ONE_FILE_IMAGE = "`buf --path`, against an image of that file alone"
FULL_BUF = "buf breaking --against ../../image.binpb"


class Project:
    def __init__(self, folder, object_format="sha1"):
        self.folder = folder / "project"
        self.proto = self.folder / "proto"
        self.proto.mkdir(parents=True)
        (self.folder / "apigold.toml").write_text('sources = ["proto"]\n')
        self.environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.git("init", "-q", f"--object-format={object_format}")

    def git(self, *arguments):
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *arguments], cwd=self.folder, check=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Change the schema")

    def start(self, command):
        program, *arguments = command.split()
        folder = self.proto if program == "buf" else self.folder  # Then buf's `--path` fits an image too.
        return psutil.Popen(
            [PROGRAMS[program], *arguments], cwd=folder, env=self.environment, stdout=subprocess.DEVNULL
        )

    def seconds(self, command, expected=0):
        started = time.perf_counter()
        code = os.waitstatus_to_exitcode(os.waitpid(self.start(command).pid, 0)[1])
        elapsed = time.perf_counter() - started
        if code != expected:
            sys.exit(f"`{command}` exited {code}, not {expected}")
        return elapsed

    def peak_megabytes(self, command):
        """Of all its processes together, sampled in a run of its own so as not to slow a timed one."""
        process, peak = self.start(command), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in (process, *process.children(recursive=True))))
            time.sleep(0.01)
        return peak / 1e6

    def forget_goldens(self):
        shutil.rmtree(self.folder / "goldens", ignore_errors=True)
        os.sync()


def guarded(folder, names, object_format="sha1"):
    """A committed project with current goldens."""
    project = Project(folder, object_format)
    corpus.copy(corpus.release("5.0.3", DOWNLOADS), names, project.proto)
    project.seconds("apigold --update")
    project.commit()
    os.sync()
    return project


def in_turns(rounds, one_round):
    """The median of each time that a round yields."""
    times = [dict(one_round(number)) for number in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in times[0]}


def print_table(title, times, rows):
    """A row names a run, what it is set beside, and the target for their ratio."""
    print(f"\n| {title} | Seconds | Beside | Seconds | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for name, peer, target in rows:
        ratio = times[name] / times[peer]
        print(f"| {name} | {times[name]:.3g} | {peer} | {times[peer]:.3g} | {ratio:.2f} | {target} |", flush=True)


@contextmanager
def edited(path, old, new):
    original = path.read_bytes()
    assert old in original
    path.write_bytes(original.replace(old, new, 1))
    time.sleep(0.2)
    try:
        yield
    finally:
        path.write_bytes(original)
        time.sleep(0.2)


def three(scratch):
    project = guarded(scratch, THREE)
    project.seconds("buf build --exclude-source-info -o ../../image.binpb")
    time.sleep(0.2)

    def one_round(number):
        yield "`buf breaking`", project.seconds(FULL_BUF)
        yield "warm, nothing changed", project.seconds("apigold")

    print_table("Three files", in_turns(31, one_round), [("warm, nothing changed", "`buf breaking`", 1.0)])


def side_by_side(scratch, size):
    names = corpus.choose(corpus.release("5.0.3", DOWNLOADS), size)
    project, twin = guarded(scratch / "sha1", names), guarded(scratch / "sha256", names, "sha256")
    project.seconds("buf build --exclude-source-info -o ../../image.binpb")
    project.seconds(f"buf build --path {LEAF} -o ../../leaf.binpb")

    def quick_round(number):
        comment = b"// %d\n" % number
        with edited(project.proto / LEAF, b"string name = 1", comment + b"int64 name = 1"):
            yield "`buf --path`", project.seconds(f"{FULL_BUF} --path {LEAF}", expected=100)
            yield (
                ONE_FILE_IMAGE,
                project.seconds(f"buf breaking --path {LEAF} --against ../../leaf.binpb", expected=100),
            )
            yield (
                "cold, one file broken, `--changed`",
                project.seconds("apigold --changed --against HEAD --no-cache", 1),
            )
            yield "warm, one file broken", project.seconds("apigold", expected=1)
        project.seconds("apigold")
        with edited(project.proto / HUB, b"package", comment + b"package"):
            yield "warm, a comment edited in a much imported file", project.seconds("apigold")
        project.seconds("git status")
        project.seconds("apigold")
        yield "`git status`", project.seconds("git status")
        yield "warm, nothing changed", project.seconds("apigold")
        for each, name in ((project, "SHA-1"), (twin, "SHA-256")):
            each.seconds("apigold --staged")
            with edited(each.proto / LEAF, b"package", comment + b"package"):
                each.git("add", f"proto/{LEAF}")
                yield f"`--staged`, {name}", each.seconds("apigold --staged")
            each.git("add", f"proto/{LEAF}")

    def slow_round(number):
        yield "`buf breaking`", project.seconds(FULL_BUF)
        yield "cold, everything", project.seconds("apigold --no-cache")

    times = in_turns(5, quick_round) | in_turns(3, slow_round)
    rows = [
        ("cold, one file broken, `--changed`", ONE_FILE_IMAGE, ""),
        ("cold, one file broken, `--changed`", "`buf --path`", 1.0),
        ("warm, one file broken", "`buf --path`", 0.4),
        ("warm, a comment edited in a much imported file", "warm, one file broken", 1.5),
        ("warm, nothing changed", "`git status`", 2.5),
        ("cold, everything", "`buf breaking`", 0.3),
        ("`--staged`, SHA-256", "`--staged`, SHA-1", 1.2),
    ]
    print_table(f"{size}, {len(names):,} files", times, [row if size == "large" else (*row[:2], "") for row in rows])
    peer_memory = project.peak_megabytes(FULL_BUF)
    project.forget_goldens()
    memory = max(map(project.peak_megabytes, ["apigold --no-cache --update", "apigold --no-cache --against HEAD"]))
    print(f"\nPeak memory: {memory:.0f} MB, buf {peer_memory:.0f} MB")


def releases(scratch):
    old, new = (corpus.release(version, DOWNLOADS) for version in ("5.0.0", "5.0.3"))
    project = guarded(scratch, corpus.names_in(new))

    def one_round(number):
        yield "a cold check", project.seconds("apigold --no-cache")
        yield "`diff` of 5.0.0 and 5.0.3", project.seconds(f"apigold diff {old} {new} --no-cache", expected=1)

    print_table("Releases", in_turns(3, one_round), [("`diff` of 5.0.0 and 5.0.3", "a cold check", 2.5)])


def growth(scratch):
    print("\n| Input | Seconds | Peak MB |\n|---|--:|--:|")
    root = corpus.release("5.0.3", DOWNLOADS)

    def row(name, project, expected):
        seconds = statistics.median(project.seconds("apigold --no-cache", expected) for _ in range(3))
        print(f"| {name} | {seconds:.2f} | {project.peak_megabytes('apigold --no-cache'):.0f} |", flush=True)

    for size in ("tenth", "large"):
        project, names = Project(scratch / size), corpus.choose(root, size)
        corpus.copy(root, names, project.proto)
        project.seconds("apigold --update")
        row(f"{size}: {len(names)} files, nothing changed", project, 0)
    for kind in ("fields", "reserved ranges"):
        for count in (1_000, 10_000):
            project = Project(scratch / f"{kind}{count}")
            (project.proto / "wide.proto").write_text(corpus.one_message(count, kind, broken=False))
            project.seconds("apigold --update")
            (project.proto / "wide.proto").write_text(corpus.one_message(count, kind, broken=True))
            row(f"one message, {count:,} {kind}, each broken", project, 1)


def history(project):
    """700 commits, each adding or removing a field in one to three of some hundred real files."""
    root, chance = corpus.release("5.0.3", DOWNLOADS), random.Random(1)
    corpus.copy(root, names := corpus.choose(root, "small"), project.proto)
    corpus.copy(
        root, more := [n for n in corpus.names_in(root) if n.startswith("google/cloud/dialogflow/")], project.proto
    )
    project.commit()
    originals = {name: text for name in names + more if "\nmessage " in (text := (root / name).read_text("utf-8"))}
    for number in range(699):
        for name in chance.sample(sorted(originals), chance.randint(1, 3)):
            head, start, tail = originals[name].partition("\nmessage ")
            field = f"{{ {chance.choice(['bool', 'string'])} extra_{number} = {chance.randint(900, 903)};"
            (project.proto / name).write_text(head + start + tail.replace("{", field, 1), "utf-8")
        project.commit()
    seconds = project.seconds("apigold history", expected=1)
    print(f"\n`apigold history`, 700 commits over {len(names + more)} files: {seconds:.1f} s")


def main():
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    parts = {
        "three": three,
        "small": lambda scratch: side_by_side(scratch, "small"),
        "large": lambda scratch: side_by_side(scratch, "large"),
        "releases": releases,
        "growth": growth,
        "history": lambda scratch: history(Project(scratch)),
        "data": lambda scratch: subprocess.run([sys.executable, Path(__file__).with_name("data.py")], check=True),
    }
    if set(sys.argv[1:]) - parts.keys():
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))


if __name__ == "__main__":
    main()
