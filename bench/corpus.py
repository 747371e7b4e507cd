"""The schemas that the benchmark runs on."""

import random
import re
import shutil
import subprocess
import tarfile

SMALL = ("api", "rpc", "type", "longrunning", "iam", "spanner", "pubsub", "logging")


def release(version, downloads):
    """A release of the npm package google-proto-files, without its google/protobuf and build folders."""
    folder = downloads / f"google-proto-files-{version}"
    if not folder.exists():
        downloads.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["npm", "pack", "--silent", f"google-proto-files@{version}"],
            cwd=downloads,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        draft = downloads / "draft"
        with tarfile.open(f"{folder}.tgz") as archive:
            for member in archive:
                name = member.name.removeprefix("package/")
                if (
                    name.endswith(".proto")
                    and ".." not in name
                    and not name.startswith(("/", "build/", "google/protobuf/"))
                ):
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                    (draft / name).write_bytes(archive.extractfile(member).read())
        draft.rename(folder)
    return folder


def names_in(root):
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*.proto"))


def imports_of(root, name):
    found = re.findall(r'(?m)^import (?:public )?"(.*)";', (root / name).read_text(encoding="utf-8"))
    return [name for name in found if not name.startswith("google/protobuf/")]


def choose(root, size):
    """`tenth` is random files with what they import, up to a tenth of the bytes."""
    names = names_in(root)
    if size == "small":
        return [name for name in names if name.startswith(tuple(f"google/{part}/" for part in SMALL))]
    if size == "large":
        return names
    sizes = {name: (root / name).stat().st_size for name in names}
    chosen, wanted, pending = set(), sum(sizes.values()) / 10, random.Random(1).sample(names, len(names))
    while wanted > 0:
        imports = [pending.pop()]
        while imports:
            if (name := imports.pop()) not in chosen:
                chosen.add(name)
                wanted -= sizes[name]
                imports += imports_of(root, name)
    return sorted(chosen)


def copy(root, names, target):
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(root / name, target / name)


def one_message(count, kind, broken):
    """One message with `count` fields or reserved ranges; `broken` changes each of them."""
    if kind == "fields":
        body = [f"  {'int32' if broken else 'int64'} f{n} = {n};" for n in range(1, count + 1)]
    else:
        body = [f"  reserved {20000 + 4 * n} to {20001 + 4 * n + (not broken)};" for n in range(count)]
    return 'syntax = "proto3";\npackage wide;\nmessage Wide {\n' + "\n".join(body) + "\n}\n"
