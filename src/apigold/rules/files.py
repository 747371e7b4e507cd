"""Rules for files: their names, packages, imports and options."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from apigold.ledger import GONE, NAME
from apigold.rules import details, java
from apigold.rules.change import JSON_BOTH, SAFE, SOURCE, WIRE, Change, Rule, Step
from apigold.rules.context import Context
from apigold.rules.gathering import INHERITED_OPTIONS
from apigold.rules.generated_code import Shift
from apigold.rules.options import Element, other_change
from apigold.schema.index import types_of
from apigold.schema.model import File
from apigold.store.names import FILES
from apigold.store.textproto import quote, scalar, scalars, without

FILE_MOVED = Rule(
    "file-moved",
    "warning",
    "A file has another import name",
    "No data changes. Whoever imports the file, or a module generated from it, has to follow.",
    "Leave a file at the old name that has only `import public` of the new one.",
    before="// file: order.proto\nmessage Order {}",
    after="// file: shop/order.proto\nmessage Order {}",
)
FILE_REMOVED = Rule(
    "file-removed",
    "error",
    "A file that declared nothing is removed",
    "Whoever imports it no longer compiles. For any other file, what it declared is reported instead.",
    "Keep the file.",
    before='// file: order.proto\nmessage Order {}\n// file: all.proto\nimport public "order.proto";',
    after="// file: order.proto\nmessage Order {}",
)
FILE_OPTION_CHANGED = Rule(
    "file-option-changed",
    "error",
    "A file option that names or shapes generated code changes",
    "With `java_package`, `go_package`, `csharp_namespace` and their like, callers' imports stop "
    "resolving. Writing out the default is no break.",
    "Keep the old value.",
    before='option go_package = "example.com/shop";\nmessage Order {}',
    after='option go_package = "example.com/store";\nmessage Order {}',
)
PACKAGE_RENAMED = Rule(
    "package-renamed",
    "error",
    "Declarations move to another package",
    "Generated code moves. The package is also in the path of every RPC (wire) and in the JSON key of every extension, "
    "and in the type URL of any message that is packed in an `Any`.",
    "Keep the old package, and publish the new one beside it.",
    before="package shop;\nmessage Order {}",
    after="package store;\nmessage Order {}",
    about_calls=True,
)

_PLAIN_DEFAULTS = {
    **dict.fromkeys(("go_package", "objc_class_prefix", "swift_prefix"), ""),
    **dict.fromkeys(("php_class_prefix", "php_metadata_namespace"), ""),
    **dict.fromkeys(("cc_generic_services", "java_generic_services", "py_generic_services"), "false"),
    "cc_enable_arenas": "true",
    "optimize_for": "SPEED",
}
_NAMESPACE_SEPARATORS = {"csharp_namespace": ".", "php_namespace": "\\", "ruby_package": "::"}
_IMPORT_KINDS = ("import", "import_public", "import_weak", "import_option")


def file_moved(old: File, new: File) -> Change:
    step, message = Step(FILES + old.name, NAME, old.name, new.name), f"{old.name} moved to {new.name}"
    fix = f"if others import it, keep {old.name} with only `import public {quote(new.name)};`"
    return Change(FILE_MOVED, new.name, new.name, message, SOURCE, (step,), fix, at="")


def file_removed(old: File) -> Change:
    step = Step(FILES + old.name, NAME, old.name, GONE)
    return Change(FILE_REMOVED, old.name, old.name, f"{old.name} was removed", SOURCE, (step,), "keep the file", at="")


def package_renamed(pairs: Sequence[tuple[File, File]], renames: Mapping[str, str], has_extensions: bool) -> Change:
    """For all the files that go from one package to one other."""
    old, new = pairs[0]
    has_services = any("service" in file.node for file, _ in pairs)
    message = f"package {old.package or '(none)'} is now {new.package or '(none)'}"
    message += f" in {len(pairs)} files" * (len(pairs) > 1) + ", which changes the path of its RPCs" * has_services
    steps = [Step(FILES + now.name, "package", was.package, now.package) for was, now in pairs]
    # So that a later rename of one of its types chains from the name that the base knows.
    steps += [
        Step(FILES + now.name, NAME, name, renames[name])
        for was, now in pairs
        for name in types_of(was)
        if name in renames
    ]
    return Change(
        PACKAGE_RENAMED,
        new.package or old.package,
        new.name,
        message,
        SOURCE | (WIRE if has_services else SAFE) | (JSON_BOTH if has_extensions else SAFE),
        tuple(steps),
        f"keep `package {old.package};`" if old.package else "keep the file without a package",
        at="",
        former=old.package,
    )


def outer_class_shifts(old: File, new: File, context: Context) -> Iterator[Shift]:
    feature = "java.use_old_outer_classname_default"
    if old.features[feature] != new.features[feature] and "java_outer_classname" not in old.options | new.options:
        was, now = java.outer_class(old, context.old), java.outer_class(new, context.new)
        yield Shift(new.name, new.name, "java_outer_classname", was, now, of_file=True)


def file_changes(old: File, new: File, moves: Mapping[str, str], reshaped: bool, context: Context) -> Iterator[Change]:
    """`reshaped` says that the file's options were already found to change its generated code."""
    breaking = list(_naming_options(old, new, context))
    yield from breaking
    if posixpath.basename(old.name) == posixpath.basename(new.name):
        yield from java.outer_class_clash(old, new, context.old, context.new)
    element = Element(new.name, new.name, FILES + new.name, "", old.node, new.node)
    explained = [step.element for change in breaking for step in change.steps] + list(
        INHERITED_OPTIONS if reshaped else ()
    )
    found = details.annotation_and_option_changes(element, explained)
    if old.syntax != new.syntax:
        was, now = (syntax.replace("EDITION_", "edition ") for syntax in (old.syntax, new.syntax))
        found.append(other_change(element, f"was {was}, and is now {now}"))
    for kind in _IMPORT_KINDS:
        before, after = [moves.get(name, name) for name in scalars(old.node, kind)], scalars(new.node, kind)
        statement = kind.replace("_", " ")
        found += [
            other_change(element, f"no longer has {statement} {quote(name)}") for name in before if name not in after
        ]
        found += [other_change(element, f"now has {statement} {quote(name)}") for name in after if name not in before]
        if before != after and sorted(before) == sorted(after):
            found.append(other_change(element, "lists its imports in another order"))
    rest = (without(node, "syntax", "package", *_IMPORT_KINDS) for node in (old.node, new.node))
    found += details.leftover(Element(*element[:4], *rest))
    yield from (change._replace(at="") for change in found)


def _naming_options(old: File, new: File, context: Context) -> Iterator[Change]:
    for option in (*_PLAIN_DEFAULTS, *_NAMESPACE_SEPARATORS, "java_package", "java_outer_classname"):
        if old.options.get(option) == new.options.get(option):
            continue
        if option == "java_outer_classname":
            was, now = java.outer_class(old, context.old), java.outer_class(new, context.new)
        else:
            was, now = (scalar(file.options, option, _default(option, file.package)) for file in (old, new))
        if was != now:
            before, after = (file.options.get(option, ["not set"])[-1] for file in (old, new))
            yield Change(
                FILE_OPTION_CHANGED,
                new.name,
                new.name,
                f"{new.name}: {option} was {before}, and is now {after}",
                SOURCE,
                (Step(FILES + new.name, option, was, now),),
                f"keep `option {option} = {before};`" if option in old.options else f"remove `option {option}`",
                at=f"option {option}",
            )


def _default(option: str, package: str) -> str:
    if option in _NAMESPACE_SEPARATORS:
        words = ([word[:1].upper() + word[1:] for word in part.split("_")] for part in package.split("."))
        return _NAMESPACE_SEPARATORS[option].join(map("".join, words))
    return _PLAIN_DEFAULTS.get(option, package)
