"""Random histories against a model: a number that was released never means anything else, unless someone accepted it."""

import itertools
import os
import random
import shutil

import pytest
from support import ORDER, proto, spawn

NUMBERS = range(1, 5)
TYPES = ("int64", "string", "fixed32")


class Branch:
    """`fields` maps a number to its meaning. `base` is what the branch last had of main."""

    def __init__(self, name, main):
        self.name, self.fields, self.base, self.released = (
            name,
            dict(main.fields),
            dict(main.fields),
            dict(main.released),
        )
        self.accepted, self.commits, self.is_settled = set(), [], True


class History:
    CONFIG = 'sources = ["proto"]'

    def __init__(self, project, chance):
        self.project, self.chance, self.names = project, chance, (f"f{count}" for count in itertools.count())
        self.fields = {1: self.meaning(), 2: self.meaning()}
        self.released, self.branches = dict(self.fields), []  # The last meaning that main gave each number.
        project.write("apigold.toml", self.CONFIG)
        self.write(self.fields)
        project.run("--update").expect(0)
        project.git("init", "-qb", "main")
        project.commit()

    def meaning(self):
        return f"{self.chance.choice(TYPES)} {next(self.names)}"

    def write(self, fields):
        lines = (f"{fields[number]} = {number};" if number in fields else f"// {number}" for number in NUMBERS)
        self.project.write(ORDER, proto("message Order {\n" + "\n\n\n\n".join(lines) + "\n}"))

    def breaks(self, branch):
        """Each number that the branch takes from what it once meant, or from what main has since given it."""
        found = set()
        for number in NUMBERS:
            now, then = branch.fields.get(number), branch.base.get(number)
            meant = branch.released.get(number) or self.released.get(number)
            if now != then and (then or now != meant) and meant:
                found.add((number, now))
        return found

    def may_fail(self, branch):
        return bool(self.breaks(branch))

    def judged(self, branch, *flags):
        result, breaks = self.project.run("--against", "main", *flags), self.breaks(branch)
        assert result.code != 2, result.err
        if breaks - branch.accepted:
            assert result.code == 1, (breaks, result.out)
        elif not self.may_fail(branch) or branch.is_settled:
            assert result.code != 1, result.out
        return result.code

    def settle(self, branch):
        """Updates the goldens: honestly, accepting what breaks, or by writing them afresh."""
        branch.is_settled = False
        if self.judged(branch, "--update") == 1:
            if self.chance.random() < 0.25:
                shutil.rmtree(self.project / "goldens")
                self.project.run("--update").expect(0)
                return self.project.commit()
            self.project.run("--against", "main", "--update", "--accept", "intended").expect(0)
            branch.accepted |= self.breaks(branch)
        branch.is_settled = True
        return self.project.commit()

    def edit(self, branch):
        number = self.chance.choice(NUMBERS)
        meaning = self.chance.choice([None, self.meaning(), self.meaning()])
        branch.fields = {n: m for n, m in {**branch.fields, number: meaning}.items() if m}
        self.write(branch.fields)
        branch.commits.append((self.settle(branch), number, meaning, set(branch.accepted)))

    def cherry_pick(self, branch):
        if picks := [commit for other in self.branches if other is not branch for commit in other.commits]:
            commit, number, meaning, accepted = self.chance.choice(picks)
            spawn("git", "cherry-pick", "--no-commit", commit, cwd=self.project.root)
            branch.fields = {n: m for n, m in {**branch.fields, number: meaning}.items() if m}
            branch.accepted |= accepted & {(number, meaning)}
            self.write(branch.fields)
            self.settle(branch)

    def merge_main(self, branch):
        spawn("git", "merge", "--no-commit", "--no-ff", "main", cwd=self.project.root)
        merged = {}
        for number in NUMBERS:
            ours, theirs, base = (side.get(number) for side in (branch.fields, self.fields, branch.base))
            merged[number] = theirs if ours == base else ours if theirs == base else self.chance.choice([ours, theirs])
        branch.fields = {number: meaning for number, meaning in merged.items() if meaning}
        branch.base, branch.released = dict(self.fields), dict(self.released)
        self.write(branch.fields)
        self.settle(branch)

    def land(self, branch):
        self.judged(branch)
        self.merge_main(branch)
        if self.judged(branch) == 0:
            self.project.git("branch", "-f", "main")
            self.fields = dict(branch.fields)
            self.released |= self.fields
            self.branches.remove(branch)
            for other in self.branches:
                other.is_settled = False

    def step(self):
        if len(self.branches) < 2:
            self.branches.append(Branch(next(self.names), self))
            self.project.git("branch", self.branches[-1].name, "main")
        branch = self.chance.choice(self.branches)
        self.project.git("switch", "-q", branch.name)
        self.chance.choice([self.edit] * 4 + [self.land] * 2 + [self.merge_main, self.cherry_pick])(branch)


class TaggedHistory(History):
    """With `releases`, a break counts only if a tag, on main or on a side branch, gave the number another meaning."""

    CONFIG = 'sources = ["proto"]\nreleases = "v*"'

    def __init__(self, project, chance):
        super().__init__(project, chance)
        self.tags = []  # The fields of each release.
        self.tag("main", self.fields)

    def tag(self, ref, fields):
        self.tags.append(dict(fields))
        self.project.git("tag", f"v{self.chance.randrange(3)}.{len(self.tags)}.0", ref)
        for branch in self.branches:
            branch.is_settled = False

    def is_at_stake(self, number, meaning):
        return any(tag.get(number) not in (None, meaning) for tag in self.tags)

    def breaks(self, branch):
        return {each for each in super().breaks(branch) if self.is_at_stake(*each)}

    def may_fail(self, branch):
        """A check may also stop the branch on a number that main has changed since, or that only a side tag has."""
        for number in NUMBERS:
            now, then = branch.fields.get(number), branch.base.get(number)
            if now != then and (
                self.is_at_stake(number, now) or self.released.get(number) != branch.released.get(number)
            ):
                return True
        return False

    def step(self):
        super().step()
        if self.chance.random() < 0.2:
            side = self.chance.choice([None, None, *self.branches])
            self.tag(*((side.name, side.fields) if side else ("main", self.fields)))


@pytest.mark.parametrize("kind", [History, TaggedHistory])
@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", "4"))))
def test_a_released_number_keeps_its_meaning_unless_someone_accepts_another(project, seed, kind):
    history = kind(project, random.Random(seed))
    for _ in range(20):
        history.step()
    project.git("switch", "-q", "main")
    project.run().expect(0)
