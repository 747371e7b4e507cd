"""Times apigold beside `buf breaking`, and prints the tables of docs/performance.md.

Usage: run.py [small] [large] [growth] [history] [data]
"""

import os
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import corpus
import psutil
from google import protobuf

BIN = Path(sys.executable).parent
DOWNLOADS = Path(__file__).resolve().parent.parent / ".bench"
LEAF = "google/pubsub/v1/pubsub.proto"  # Nothing imports this file.
HUB = "google/api/field_behavior.proto"  # Half of all files import this one.
PROGRAMS = {
    "apigold": [BIN / "apigold"],
    "buf": [BIN / "buf"],
    "without-rules": [sys.executable, Path(__file__).resolve().with_name("without_rules.py")],
}
FULL_BUF = "buf breaking --against ../../image.binpb"
# Maps each timed run to its label in the table, and to the run that its time is divided by.
ROWS = {
    "buf path": ("**`buf breaking --path`**", None),
    "broken": ("one file broken, warm", "buf path"),
    "pull request": ("the same, cold, `--against main --changed`", "buf path"),
    "buf leaf": ("buf, against that file's image alone", "buf path"),
    "buf": ("**`buf breaking`**", None),
    "cold": ("cold check", "buf"),
    "update": ("first `--update`", "buf"),
    "unchanged": ("**nothing changed, warm**", None),
    "comment": ("comment edited in `field_behavior.proto`", "unchanged"),
    "sha1": ("**`--staged`**", None),
    "sha256": ("the same, SHA-256 repository", "sha1"),
}


class Project:
    def __init__(self, folder, object_format="sha1"):
        self.folder = folder / "project"
        self.proto = self.folder / "proto"
        self.proto.mkdir(parents=True)
        (self.folder / "apigold.toml").write_text('sources = ["proto"]\n')
        self.environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        for name in ("PYTHONDONTWRITEBYTECODE", "CI"):
            self.environment.pop(name, None)
        self.git("init", "-q", "--initial-branch=main", f"--object-format={object_format}")

    def git(self, *arguments):
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *arguments], cwd=self.folder, check=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Change the schema")

    def seconds(self, command, expected=0, while_running=lambda process: None):
        program, *arguments = command.split()
        folder = self.proto if program == "buf" else self.folder  # From there, buf's `--path` fits an image too.
        started = time.perf_counter()
        process = subprocess.Popen(
            [*PROGRAMS[program], *arguments], cwd=folder, env=self.environment, stdout=subprocess.DEVNULL
        )
        while_running(process)
        if process.wait() != expected:
            sys.exit(f"`{command}` exited {process.returncode}, not {expected}")
        return time.perf_counter() - started

    def seconds_and_megabytes(self, command, expected=0, interval=0.1):
        """Also return the peak memory of all the command's processes together, sampled every `interval` seconds."""
        samples = []

        def sample(process):
            parent = psutil.Process(process.pid)
            while process.poll() is None:
                with suppress(psutil.Error):
                    samples.append(sum(part.memory_info().rss for part in (parent, *parent.children(recursive=True))))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(interval)

        return self.seconds(command, expected, sample), max(samples) / 1e6


def guarded(folder, size, object_format="sha1"):
    """Return a committed project with current goldens, and how long its first update took."""
    project, root = Project(folder, object_format), corpus.release("5.0.3", DOWNLOADS)
    corpus.copy(root, corpus.choose(root, size), project.proto)
    os.sync()
    seconds = project.seconds("apigold --update --no-cache")
    project.commit()
    os.sync()
    return project, seconds


def medians(rounds, one_round):
    """Return the median of each figure that the rounds yield."""
    figures = defaultdict(list)
    for number in range(rounds):
        for name, figure in one_round(number):
            figures[name].append(figure)
    return {name: statistics.median(each) for name, each in figures.items()}


def print_table(*rows):
    print(f"\n|{'|'.join(rows[0])}|\n|---{'|--:' * (len(rows[0]) - 1)}|")
    print("\n".join(f"|{'|'.join(row)}|" for row in rows[1:]), flush=True)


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


def one_edit(project, twin, rounds):
    """Time the runs that follow one edit. `twin` is the same project in a SHA-256 repository."""
    project.seconds("buf build --exclude-source-info -o ../../image.binpb")
    project.seconds(f"buf build --path {LEAF} -o ../../leaf.binpb")
    for each in (project, twin):
        each.seconds("apigold")

    def one_round(number):
        comment = b"// %d\n" % number
        with edited(project.proto / LEAF, b"string name = 1", comment + b"int64 name = 1"):
            yield "buf path", project.seconds(f"{FULL_BUF} --path {LEAF}", expected=100)
            yield "buf leaf", project.seconds(f"buf breaking --path {LEAF} --against ../../leaf.binpb", expected=100)
            yield "pull request", project.seconds("apigold --against main --changed --no-cache", expected=1)
            yield "broken", project.seconds("apigold", expected=1)
        project.seconds("apigold")
        with edited(project.proto / HUB, b"package", comment + b"package"):
            yield "comment", project.seconds("apigold")
        project.seconds("apigold")
        yield "unchanged", project.seconds("apigold")
        for each, name in ((project, "sha1"), (twin, "sha256")):
            each.seconds("apigold --staged")
            with edited(each.proto / LEAF, b"package", comment + b"package"):
                each.git("add", f"proto/{LEAF}")
                yield name, each.seconds("apigold --staged")
            each.git("add", "proto")  # This also records the new time of the other edited file in the index.

    return medians(rounds, one_round)


def small(scratch):
    (project, _), (twin, _) = guarded(scratch / "sha1", "small"), guarded(scratch / "sha256", "small", "sha256")
    figures = one_edit(project, twin, rounds=9)

    def one_round(number):
        yield "buf", project.seconds(FULL_BUF)
        yield "cold", project.seconds("apigold --no-cache")
        yield "update", guarded(scratch / str(number), "small")[1]

    return figures | {
        **medians(9, one_round),
        "buf MB": project.seconds_and_megabytes(FULL_BUF, interval=0.005)[1],
        "cold MB": project.seconds_and_megabytes("apigold --no-cache", interval=0.005)[1],
    }


def large(scratch):
    """These runs are long, so memory is sampled during the timed ones, and the longest run only once."""
    project, update = guarded(scratch / "sha1", "large")
    figures = one_edit(project, guarded(scratch / "sha256", "large", "sha256")[0], rounds=5)
    figures["buf"], figures["buf MB"] = project.seconds_and_megabytes(FULL_BUF)
    old, new = (corpus.release(version, DOWNLOADS) for version in ("5.0.0", "5.0.3"))

    def one_round(number):
        for name, command, expected in (
            ("cold", "apigold --no-cache", 0),
            ("diff", f"apigold diff {old} {new} --no-cache", 1),
            ("floor", f"without-rules diff {old} {new} --no-cache", 0),
        ):
            before = cpu_seconds()
            yield from zip((name, f"{name} MB"), project.seconds_and_megabytes(command, expected), strict=True)
            yield f"{name} CPU", cpu_seconds() - before

    return figures | medians(3, one_round) | {"update": update}


def cpu_seconds():
    """Return the time that the whole machine has worked, since a command's own count lacks its workers' time."""
    times = psutil.cpu_times()
    return times.user + times.system


def print_beside_buf(columns):
    """`columns` maps a column's title to its figures."""

    def cell(figures, name, peer):
        return f"{figures[name]:.3g}" + (f" ({figures[name] / figures[peer]:.2f}×)" if peer else "")  # noqa: RUF001

    sizes = columns.values()
    print_table(
        ["Seconds", *columns],
        *([label, *(cell(figures, name, peer) for figures in sizes)] for name, (label, peer) in ROWS.items()),
        ["Peak MB, cold check", *(f"{figures['cold MB']:,.0f}" for figures in sizes)],
        ["Peak MB, `buf breaking`", *(f"{figures['buf MB']:,.0f}" for figures in sizes)],
    )
    for figures in (each for each in sizes if "diff" in each):
        print_table(
            ["Releases 5.0.0 and 5.0.3", "Seconds", "Cold checks", "CPU seconds", "Peak MB"],
            diff_row("`apigold diff`", "diff", figures),
            diff_row("the same, with no rule", "floor", figures),
        )


def diff_row(label, name, figures):
    seconds, cpu, megabytes = (figures[name + unit] for unit in ("", " CPU", " MB"))
    return [label, f"{seconds:.3g}", f"{seconds / figures['cold']:.1f}", f"{cpu:.3g}", f"{megabytes:,.0f}"]


def growth(scratch):
    rows = []
    for kind in ("fields", "reserved ranges"):
        rows.append([kind])
        for count in (1_000, 10_000):
            project = Project(scratch / f"{kind}{count}")
            (project.proto / "wide.proto").write_text(corpus.one_message(count, kind, broken=False))
            project.seconds("apigold --update")
            (project.proto / "wide.proto").write_text(corpus.one_message(count, kind, broken=True))
            seconds = statistics.median(project.seconds("apigold --no-cache", expected=1) for _ in range(3))
            rows[-1].append(f"{seconds:.2f}")
    print_table(["Seconds for one message's broken", "1,000", "10,000"], *rows)


def history(scratch):
    """Each of 700 commits adds or removes a field in one to three of some hundred real files."""
    project, root, chance = Project(scratch), corpus.release("5.0.3", DOWNLOADS), random.Random(1)
    dialogflow = [name for name in corpus.names_in(root) if name.startswith("google/cloud/dialogflow/")]
    corpus.copy(root, names := corpus.choose(root, "small") + dialogflow, project.proto)
    project.commit()
    originals = {name: text for name in names if "\nmessage " in (text := (root / name).read_text("utf-8"))}
    for number in range(699):
        for name in chance.sample(sorted(originals), chance.randint(1, 3)):
            head, start, tail = originals[name].partition("\nmessage ")
            field = f"{{ {chance.choice(['bool', 'string'])} extra_{number} = {chance.randint(900, 903)};"
            (project.proto / name).write_text(head + start + tail.replace("{", field, 1), "utf-8")
        project.commit()
    seconds = project.seconds("apigold history", expected=1)
    print(f"\n`apigold history` takes {seconds:.0f} s for 700 generated commits over {len(names)} files.", flush=True)


def data(scratch):
    subprocess.run([sys.executable, Path(__file__).with_name("data.py")], check=True)


def main(asked):
    sizes, others = {"144 files": small, "8,017 files": large}, (growth, history, data)
    if set(asked) - {part.__name__ for part in (*sizes.values(), *others)}:
        sys.exit(__doc__)
    print(
        f"{platform.platform()}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"Python {platform.python_version()}, protobuf {protobuf.__version__}",
        flush=True,
    )

    def run(part):
        if asked and part.__name__ not in asked:
            return None
        print(f"Running {part.__name__} at {time.strftime('%X')}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            return part(Path(scratch))

    if columns := {title: figures for title, part in sizes.items() if (figures := run(part))}:
        print_beside_buf(columns)
    for part in others:
        run(part)


if __name__ == "__main__":
    main(sys.argv[1:])
