"""A field that comes back is no reuse of its own number, even if its type was renamed in between."""

import pytest

SHAPE = "{ string id = 1; int32 depth = 2; }"


def schema(project, name, restored="", others=""):
    user = f"message {name} {SHAPE} message Job {{ {name} queue = 1; }} message Other {{ bool on = 7; }} {others}"
    project.order(f"int64 total = 1; {restored}", user)


@pytest.mark.parametrize("field", ["%s queue = 2", "repeated %s queue = 2", "map<string, %s> queue = 2"])
@pytest.mark.parametrize("renames", [["Queue"], ["Lane"], ["Line", "Lane"]], ids="-".join)
def test_a_field_may_come_back_after_renames_of_its_type(project, field, renames):
    project.write("apigold.toml", 'sources = ["proto"]\n')
    schema(project, "Queue", field % "Queue")
    project.run("--update").expect(0)
    for name in ["Queue", *renames]:
        schema(project, name)
        project.run("--update", "--accept", "Nobody uses it").expect(0)
    schema(project, "Lane", field % "Other")
    project.run().expect(1, "field-number-reused")
    schema(project, "Lane", field % "Lane")
    project.run("--level", "wire", "--update").expect(0)
    project.run().expect(0)


def test_a_type_that_took_the_old_name_is_not_the_renamed_one(project):
    project.write("apigold.toml", 'sources = ["proto"]\n')
    second = "message Queue { bytes raw = 1; }"
    for step in [("Queue",), ("Lane",), ("Lane", "Queue queue = 2", second), ("Lane", "", second)]:
        schema(project, *step)
        project.run("--update", "--accept", "Nobody uses it").expect(0)
    schema(project, "Lane", "Lane queue = 2", second)
    project.run().expect(1, "field-number-reused")


@pytest.mark.parametrize("restored_in_the_past", [True, False])
def test_history_follows_the_renames_too(project, restored_in_the_past):
    project.git("init", "-qb", "main")
    project.write("apigold.toml", 'sources = ["proto"]\n')
    steps = [("Queue", "Queue queue = 2"), ("Queue",), ("Line",), ("Lane",), ("Lane", "Lane queue = 2")]
    for step in steps if restored_in_the_past else steps[:-1]:
        schema(project, *step)
        project.commit()
    project.run("--update").expect(0)
    project.run("history").expect(0 if restored_in_the_past else 3, "0 reuses")
    project.run("history", "--update").expect(0)
    project.run("history").expect(0)
    schema(project, *steps[-1])
    project.run("--update").expect(0)
