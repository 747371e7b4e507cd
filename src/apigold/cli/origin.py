"""Finds a git URL from which other machines can install this version of apigold."""

import json
import re
from importlib import metadata
from typing import NamedTuple

# This matches a URL that has a host. Its groups leave out any user but `git`, and any password or token.
_REMOTE = re.compile(r"(?!file:)([\w+]+://)(?:(git@)|[^/]*@)?([^/@]+/.+)")


class InstallOrigin(NamedTuple):
    url: str
    commit: str


def origin() -> InstallOrigin | None:
    """Return the repository and commit that pip recorded (PEP 610), or None if apigold came from a local file."""
    try:
        record = json.loads(metadata.distribution("apigold").read_text("direct_url.json") or "{}")
        remote, commit = _REMOTE.fullmatch(record["url"]), record["vcs_info"]["commit_id"]
    except (metadata.PackageNotFoundError, KeyError, ValueError):
        return None
    return InstallOrigin("".join(remote.groups("")), commit) if remote else None
