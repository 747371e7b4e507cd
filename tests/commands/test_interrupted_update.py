"""An update that is killed, runs out of disk or has a rival loses nothing."""

import builtins
import errno
import glob
import itertools
import os
import shutil
import subprocess
import sys
import time

import pytest
from support import APIGOLD, PROTO2, files_in, proto, spawn

import apigold
from apigold.store import writer

UPDATE = ("--update", "--accept", "intended")


class Killed(KeyboardInterrupt):
    pass


@pytest.fixture
def pending(shop):
    """An update that creates, rewrites and removes goldens, and retires numbers. Returns the goldens before and after."""
    shop.write("proto/old/user.proto", proto("message User { int64 id = 1; }"))
    shop.run("--update").expect(0)
    shutil.rmtree(shop / "proto/old")
    shop.order("int32 total = 1;", "message Coupon {}")
    before = files_in(shop / "goldens")
    shop.run(*UPDATE).expect(0)
    after = files_in(shop / "goldens")

    def rewind():
        shutil.rmtree(shop / "goldens")
        for name, data in before.items():
            shop.write(f"goldens/{name}", data)

    rewind()
    return before, after, rewind


@pytest.mark.parametrize(
    "fault", [Killed(), OSError(errno.ENOSPC, "No space left on device")], ids=["killed", "disk full"]
)
def test_a_fault_at_every_write(shop, pending, fault):
    before, after, rewind = pending
    for fails_at in itertools.count():
        calls = itertools.count()

        def failing(real, fails_at=fails_at, calls=calls):
            """From the fault on, nothing else reaches the disk, as after a kill: no cleaning up either."""

            def call(*arguments, **named):
                if real is builtins.open and "w" not in arguments[1]:
                    return real(*arguments, **named)
                number = next(calls)
                if number < fails_at:
                    return real(*arguments, **named)
                if number == fails_at and real is builtins.open:
                    with real(*arguments) as torn:
                        torn.write(b"pa")
                raise fault

            return call

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(writer, "open", failing(builtins.open), raising=False)
            for name in ("replace", "remove", "unlink", "rmdir", "mkdir", "fsync"):
                patch.setattr(os, name, failing(getattr(os, name)))
            result = shop.run(*UPDATE, "--no-cache")
        if result.code == 0:
            break
        assert result.code in (2, 130) and "internal error" not in result.err
        found = {name: data for name, data in files_in(shop / "goldens").items() if not name.startswith(".updating/")}
        assert all(found.get(name) in (before.get(name), after.get(name)) for name in {*found, *before, *after})
        if any(found.get(name) != data for name, data in before.items()):
            assert all(found[name] == data for name, data in after.items() if name.startswith("ledger/"))
        shop.run(*UPDATE).expect(0)
        assert files_in(shop / "goldens") == after
        rewind()
    assert fails_at > 20


def test_several_updates_at_once(shop, pending):
    rivals = [subprocess.Popen([*APIGOLD, *UPDATE, "-q"]) for _ in range(4)]
    assert [rival.wait() for rival in rivals] == [0] * 4
    assert files_in(shop / "goldens") == pending[1]


def test_where_protoc_aborts_the_file_is_named_and_the_program_lives_on(shop):
    options = "message R { required int32 a = 1; optional int32 b = 2; } extend google.protobuf.MessageOptions { optional R z = 50000; }"
    shop.write(
        "proto/z.proto",
        proto(f'{PROTO2} import "google/protobuf/descriptor.proto"; {options} message A {{ option (z).b = 1; }}'),
    )
    with pytest.raises(apigold.ApigoldError, match=r"z\.proto"):
        apigold.check(cache=False)
    (shop / "proto/z.proto").unlink()
    assert apigold.check(cache=False).status == "clean"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals, and a colon in a name")
def test_a_cancelled_run_leaves_no_files_and_a_colon_in_their_folder_works(shop, tmp_path):
    (scratch := tmp_path / "a:b").mkdir()
    environment = {"TMPDIR": str(scratch)}
    spawn(*APIGOLD, "--no-cache", env=environment).expect(0)
    for number in range(500):
        shop.write(f"proto/f{number}.proto", proto(f"message M{number} {{}}"))
    with subprocess.Popen([*APIGOLD, "--no-cache"], env=os.environ | environment) as process:
        while process.poll() is None and not glob.glob(f"{scratch}/*/f1.proto"):
            time.sleep(0.005)
        process.terminate()
    assert process.returncode == 143 and not list(scratch.iterdir())
