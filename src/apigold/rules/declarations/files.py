"""Rules for files and packages."""

from collections.abc import Iterator

from apigold.base.breaks import JSON_BOTH, SOURCE, WIRE
from apigold.base.text_tree import quote
from apigold.compare.change import Change
from apigold.compare.declarations import FilePair, RemovedFile, RenamedPackage
from apigold.ledger.elements import Holds, OwnName, file_owner
from apigold.ledger.entries import Step
from apigold.rules.rule import Rule

FILE_MOVED = Rule(
    id="file-moved",
    severity="warning",
    summary="A file has another import name",
    explanation="No data changes. Whoever imports the file, or a module generated from it, has to follow.",
    remedy="Leave a file at the old name that has only `import public` of the new one.",
    before="// file: order.proto\nmessage Order {}",
    after="// file: shop/order.proto\nmessage Order {}",
)


@FILE_MOVED.checks(FilePair)
def moved(pair: FilePair) -> Iterator[Change]:
    was, now = pair.old.name, pair.new.name
    if was != now:
        fix = f"if others import it, keep {was} with only `import public {quote(now)};`"
        steps = (Step(file_owner(was), OwnName(), Holds(was), Holds(now)),)
        yield pair.change("", SOURCE, fix, message=f"{was} moved to {now}", steps=steps, at="")


FILE_REMOVED = Rule(
    id="file-removed",
    severity="error",
    summary="A file that declared nothing is removed",
    explanation="Whoever imports it no longer compiles. For any other file, what it declared is reported instead.",
    remedy="Keep the file.",
    before='// file: order.proto\nmessage Order {}\n// file: all.proto\nimport public "order.proto";',
    after="// file: order.proto\nmessage Order {}",
)


@FILE_REMOVED.checks(RemovedFile)
def removed(pair: RemovedFile) -> Iterator[Change]:
    yield pair.change("was removed", SOURCE, "keep the file", at="")


PACKAGE_RENAMED = Rule(
    id="package-renamed",
    severity="error",
    summary="Declarations move to another package",
    explanation="Generated code moves. The package is also in the path of every RPC (wire) and in the JSON key of "
    "every extension, and in the type URL of any message that is packed in an `Any`.",
    remedy="Keep the old package, and publish the new one beside it.",
    before="package shop;\nmessage Order {}",
    after="package store;\nmessage Order {}",
    about_calls=True,
)


@PACKAGE_RENAMED.checks(RenamedPackage)
def package_renamed(pair: RenamedPackage) -> Iterator[Change]:
    message, breaks = f"package {pair.old or '(none)'} is now {pair.new or '(none)'}", SOURCE
    if len(pair.files) > 1:
        message += f" in {len(pair.files)} files"
    if any("service" in old.node for old, _ in pair.files):
        message += ", which changes the path of its RPCs"
        breaks |= WIRE
    if pair.has_extensions:
        breaks |= JSON_BOTH
    fix = f"keep `package {pair.old};`" if pair.old else "keep the file without a package"
    yield pair.change("", breaks, fix, message=message, at="", former=pair.old)
