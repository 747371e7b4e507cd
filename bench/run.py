"""Times apigold beside `buf breaking`, and prints the tables of docs/performance.md.

Usage: run.py [small] [large] [growth] [history]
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
from contextlib import suppress
from pathlib import Path

import corpus
import psutil

BIN = Path(sys.executable).parent
DOWNLOADS = Path(__file__).resolve().parent.parent / ".bench"
LEAF = "google/pubsub/v1/pubsub.proto"  # Nothing imports it.
TARGETS = {
    "nothing changed, warm cache": (0.15, 0.015),
    "one leaf file broken, warm cache": (0.50, 0.04),
    "cold (`--no-cache`)": (0.80, 0.30),
    "cold with `--against`": (0.90, 0.33),
    "first `--update`": (1.0, 0.40),
}


class Project:
    def __init__(self, folder):
        self.folder = folder / "project"
        self.proto = self.folder / "proto"
        self.proto.mkdir(parents=True)
        (self.folder / "apigold.toml").write_text('sources = ["proto"]\n')
        self.environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.git("init", "-q")

    def git(self, *arguments):
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *arguments], cwd=self.folder, check=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Change the schema")

    def start(self, command):
        program, *arguments = command.split()
        return psutil.Popen(
            [BIN / program, *arguments], cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL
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


def side_by_side(project, size):
    root = corpus.release("5.0.3", DOWNLOADS)
    corpus.copy(root, corpus.choose(root, size), project.proto)
    project.seconds("buf build proto -o ../image.binpb")
    project.seconds("apigold --update")
    project.commit()
    buf, leaf = "buf breaking proto --against ../image.binpb", project.proto / LEAF
    original, rounds = leaf.read_bytes(), []
    for number in range(9 if size == "small" else 3):
        times = [project.seconds(buf)]
        project.seconds("apigold")
        times.append(statistics.median(project.seconds("apigold") for _ in range(3)))
        leaf.write_bytes(original.replace(b"string name = 1", b"int64 name = 1", 1) + b"// %d\n" % number)
        times.append(project.seconds("apigold", expected=1))
        leaf.write_bytes(original)
        times += [project.seconds("apigold --no-cache"), project.seconds("apigold --no-cache --against HEAD")]
        project.forget_goldens()
        times.append(project.seconds("apigold --no-cache --update"))
        os.sync()
        time.sleep(0.2)
        rounds.append(times)
    peer, *own = map(statistics.median, zip(*rounds, strict=True))
    print(f"\n| {size} | Seconds | Of buf's | Target |\n|---|--:|--:|--:|\n| `buf breaking` | {peer:.2f} | 1 | |")
    for (name, targets), seconds in zip(TARGETS.items(), own, strict=True):
        print(f"| {name} | {seconds:.3f} | {seconds / peer:.3g} | {targets[size == 'large']} |")
    peer_memory = project.peak_megabytes(buf)
    project.forget_goldens()
    memory = max(map(project.peak_megabytes, ["apigold --no-cache --update", "apigold --no-cache --against HEAD"]))
    print(f"\nPeak memory: {memory:.0f} MB, buf {peer_memory:.0f} MB ({memory / peer_memory:.2f})")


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
    for part in sys.argv[1:] or ("small", "large", "growth", "history"):
        with tempfile.TemporaryDirectory() as scratch:
            if part == "growth":
                growth(Path(scratch))
            elif part == "history":
                history(Project(Path(scratch)))
            elif part in ("small", "large"):
                side_by_side(Project(Path(scratch)), part)
            else:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
