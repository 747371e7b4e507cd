"""Random schemas against two laws of `releases`, which hold whatever the rules find."""

import os
import random

import pytest
from random_schemas import edited, random_schema, text_of

SEEDS = range(int(os.environ.get("HISTORIES", "3")))


def committed(project, schema):
    """Commit the schema and its goldens, or return False if the random edits left one that does not compile."""
    project.write("proto/schema.proto", text_of(schema))
    project.write("apigold.toml", 'sources = ["proto"]')
    if project.run("--update", "--accept", "intended").code == 2:
        return False
    return project.commit()


def next_version(project, schema, chance):
    while not committed(project, later := edited(schema, chance)):
        pass
    return later


def errors_under(project, releases):
    project.write("apigold.toml", 'sources = ["proto"]\n' + (f'releases = "{releases}"' if releases else ""))
    result = project.run("--format", "json")
    found = result.json["findings"] if result.code != 2 else []
    return {(each["rule"], each["message"]) for each in found if each["severity"] == "error"}


@pytest.mark.parametrize("seed", SEEDS)
def test_all_releases_protect_what_each_does_and_a_released_base_loses_nothing(project, seed):
    chance = random.Random(seed)
    project.git("init", "-qb", "main")
    while not committed(project, schema := random_schema(chance)):
        pass
    tags = [f"v{number}.0" for number in chance.sample(range(1, 9), 4)]
    for tag in tags:
        project.git("tag", tag)
        schema = next_version(project, schema, chance)
    project.git("tag", "base")
    for _ in range(3):
        project.write("proto/schema.proto", text_of(edited(edited(schema, chance), chance)))
        assert errors_under(project, "base") == errors_under(project, None)
        assert errors_under(project, "v*") == set().union(*(errors_under(project, tag) for tag in tags))
