"""Matches import names, paths, symbols and git refs against globs. All of apigold's globs use this dialect."""

import re
from collections.abc import Sequence
from functools import cache


def matches(name: str, globs: Sequence[str]) -> bool:
    """Tell whether a path matches any of the globs.

    `**` spans folders. A glob that matches a folder also matches everything below it. A glob with `*` and no slash,
    such as `*_test.proto`, matches at any depth.
    """
    return any(pattern.match(name) for glob in globs for pattern in _compiled(glob))


def matches_whole(name: str, glob: str) -> bool:
    """Tell whether the glob matches the entire name, without the rules for folders and depth that `matches` adds."""
    return any(pattern.match(name) for pattern in _translated(tuple(_with_whole_globstars(glob))))


@cache
def _compiled(glob: str) -> list[re.Pattern[str]]:
    glob = glob.replace("\\", "/").removeprefix("./")
    if "*" in glob and "/" not in glob:
        glob = f"**/{glob}"
    spellings = _with_whole_globstars(glob.rstrip("/"))
    # `[ab]` may be a character class or a literal part of a file name, so match both readings.
    spellings += [spelling.replace("[", "[[]") for spelling in spellings if "[" in spelling]
    spellings += [f"{spelling}/**" for spelling in spellings]
    return _translated(tuple(spellings))


@cache
def _translated(spellings: tuple[str, ...]) -> list[re.Pattern[str]]:
    from wcmatch import glob as wcmatch

    flags = wcmatch.GLOBSTAR | wcmatch.DOTGLOB | wcmatch.FORCEUNIX
    return [re.compile(pattern) for pattern in wcmatch.translate(spellings, flags=flags, limit=0)[0]]


def _with_whole_globstars(glob: str) -> list[str]:
    """Rewrite a glob such as `api/**.proto` into globs in which `**` is a whole path segment, as wcmatch requires."""
    partial = re.search(r"(?<=[^/*])\*{2,}|(?<!\*)\*{2,}+(?=[^/*])", glob)
    if partial is None:
        return [glob]
    head, tail = glob[: partial.start()], glob[partial.end() :]
    spellings = [f"{head}*{tail}", f"{head}*/**/*{tail}"]
    if head.endswith("/") or not head:
        spellings = [f"{head}**/*{tail}"]
    elif tail.startswith("/"):
        spellings = [f"{head}*/**{tail}", f"{head}{tail[1:]}"]
    return [whole for spelling in spellings for whole in _with_whole_globstars(spelling)]
