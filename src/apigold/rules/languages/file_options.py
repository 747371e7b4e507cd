"""The rule for file options that name or shape generated code."""

from collections.abc import Iterator

from apigold.base.breaks import SOURCE
from apigold.base.text_tree import scalar
from apigold.compare.change import Change
from apigold.compare.declarations import FilePair
from apigold.compare.pair import trait_step
from apigold.rules.languages.java import outer_class
from apigold.rules.rule import Rule

_PLAIN_DEFAULTS = {
    **dict.fromkeys(("go_package", "objc_class_prefix", "swift_prefix"), ""),
    **dict.fromkeys(("php_class_prefix", "php_metadata_namespace"), ""),
    **dict.fromkeys(("cc_generic_services", "java_generic_services", "py_generic_services"), "false"),
    "cc_enable_arenas": "true",
    "optimize_for": "SPEED",
}
_NAMESPACE_SEPARATORS = {"csharp_namespace": ".", "php_namespace": "\\", "ruby_package": "::"}

FILE_OPTION_CHANGED = Rule(
    id="file-option-changed",
    severity="error",
    summary="A file option that names or shapes generated code changes",
    explanation="With `java_package`, `go_package`, `csharp_namespace` and their like, callers' imports stop "
    "resolving. Writing out the default is no break.",
    remedy="Keep the old value.",
    before='option go_package = "example.com/shop";\nmessage Order {}',
    after='option go_package = "example.com/store";\nmessage Order {}',
)


@FILE_OPTION_CHANGED.checks(FilePair)
def option_changed(pair: FilePair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    for option in (*_PLAIN_DEFAULTS, *_NAMESPACE_SEPARATORS, "java_package", "java_outer_classname"):
        if old.options.get(option) == new.options.get(option):
            continue
        if option == "java_outer_classname":
            was, now = outer_class(old, pair.schemas.old), outer_class(new, pair.schemas.new)
        else:
            was, now = (scalar(file.options, option, _default(option, file.package)) for file in (old, new))
        if was != now:
            before, after = (file.options.get(option, ["not set"])[-1] for file in (old, new))
            yield pair.change(
                f": {option} was {before}, and is now {after}",
                SOURCE,
                f"keep `option {option} = {before};`" if option in old.options else f"remove `option {option}`",
                steps=(trait_step(pair.owner, option, was, now),),
                at=f"option {option}",
                explains=(option,),
            )


def _default(option: str, package: str) -> str:
    if option in _NAMESPACE_SEPARATORS:
        words = ([word[:1].upper() + word[1:] for word in part.split("_")] for part in package.split("."))
        return _NAMESPACE_SEPARATORS[option].join(map("".join, words))
    return _PLAIN_DEFAULTS.get(option, package)
