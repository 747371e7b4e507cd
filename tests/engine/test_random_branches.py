"""Random edits on a branch: what was accepted step by step passes the gate, and what was slipped past it does not."""

import random
import shutil

import pytest
from support import files_in

TYPES, NAMES = ["int32", "int64", "string", "optional int64", "repeated string"], "abcdef"


def edit(fields, reserved, chance):
    """`fields` maps a number to a type and a name; `reserved` is a set of numbers and names."""
    number, free_names = chance.randint(1, 4), sorted(set(NAMES) - {name for _, name in fields.values()})
    kind, name = chance.choice(TYPES), chance.choice(free_names)
    if number not in fields:
        fields[number] = kind, name
    elif (action := chance.randrange(4)) < 2:
        fields[number] = (kind, fields[number][1]) if action else (fields[number][0], name)
    else:
        reserved |= {number, fields.pop(number)[1]} if action == 2 else set()
        fields.pop(number, None)
    reserved -= {*fields, *(name for _, name in fields.values())}
    declarations = [f"{kind} {name} = {number};" for number, (kind, name) in fields.items()]
    return " ".join(declarations + sorted(f"reserved {item!r};" for item in reserved))


@pytest.mark.parametrize("seed", range(12))
def test_a_branch_of_random_edits(branch, seed):
    chance, fields, reserved = random.Random(seed), {1: ("int64", "total"), 2: ("string", "note")}, set()
    for step in range(8):
        branch.order(edit(fields, reserved, chance))
        branch.run("--update", "--accept", f"step {step}").expect(0)
        if step == 2:
            branch.git("branch", "-f", "main", branch.commit())
    branch.run().expect(0)
    branch.run("--against", "main").expect(0)

    branch.run("--against", "main", "--update").expect(0)
    settled = files_in(branch.root)
    for flags in (["--against", "main"], ["--against", "main", "--update"], []):
        branch.run(*flags).expect(0)
    assert files_in(branch.root) == settled

    branch.git("branch", "-f", "main", branch.commit())
    branch.order(edit(fields, reserved, chance))
    honest = branch.run().code
    shutil.rmtree(branch / "goldens")
    branch.run("--update").expect(0)
    assert (branch.run("--against", "main").code == 1) == (honest == 1)
