"""After random breaking edits to the project's own schemas, one `--fix` makes the check pass and loses nothing."""

import random
import shutil

import pytest
from breaking_edits import EditedType, check_repair, compiled, editable_types
from support import REPOSITORY

ROUNDS = 10


@pytest.mark.parametrize("level", ["json", "source"])
@pytest.mark.parametrize("schema", ["examples/tensorflow-current", "tests/varied"])
def test_one_fix_undoes_the_damage(project, tmp_path, schema, level):
    root = shutil.copytree(REPOSITORY / schema, project / "proto")
    project.write("apigold.toml", f'sources = ["proto"]\nlevel = "{level}"\n')
    project.run("--update").expect(0)
    types = [(path, *each) for path in sorted(root.rglob("*.proto")) for each in editable_types(path.read_bytes())]
    chance, old_pools, repaired = random.Random(f"{schema} {level}"), {}, 0
    for _ in range(ROUNDS):
        path, name, block = chance.choice(types)
        file, source = path.relative_to(root).as_posix(), path.read_bytes()
        edit = EditedType(source, block, chance)
        if file not in old_pools:
            old_pools[file] = compiled(root, file, tmp_path / "set")
        path.write_bytes(edit.edited())
        result = project.run("--fix")
        if result.code != 2:  # Otherwise the edit itself does not compile.
            assert result.code in (0, 3), result.out + result.err
            new_pool = compiled(root, file, tmp_path / "set")
            check_repair(edit, name, old_pools[file], new_pool, restores_deleted=level == "source")
            repaired += "repaired:" in result.out
        path.write_bytes(source)
    assert repaired >= ROUNDS // 3
