"""Things that people do on a branch."""

import shutil

from support import ORDER_GOLDEN

AGAINST = ("--against", "main")
BROKEN = "int32 total = 1; string note = 2;"


def regenerate(project):
    shutil.rmtree(project / "goldens")
    project.run("--update", "--no-against").expect(0)


def regenerate_keeping_ledger(project):
    project.write(ORDER_GOLDEN, project.run("dump", "--message", "shop.Order").out)


def accept(project, fields, reason="intended"):
    project.order(fields)
    project.run("--update", "--accept", reason).expect(0)
    project.commit()
