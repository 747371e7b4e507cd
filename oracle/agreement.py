"""Holding what apigold expects of a package's generated code against what the generator wrote."""

import re
from collections.abc import Iterator

from apigold.languages.scope import Model, Scope
from apigold.languages.unit import Unit
from apigold.rules.languages.impact.differences import clashes_in, merged, own_scopes
from apigold.rules.languages.impact.neighbours import names_in
from apigold.schema.index import Schema, types_of
from oracle.braces import Declared
from oracle.generators import Generated

# Public only because the language has no better way, or else part of the gRPC stubs' plumbing.
_INTERNAL = {
    "cpp": r".*(_internal_data_|_globals_|_class_data_|_DoNotUse|_DO_NOT_USE_|\.grpc\.pb\.h)|(Prepare)?Async\w+Raw",
    "java": r"internal\w+",
}
# protoc-gen-go-grpc writes these since 1.1 and 1.3, but Debian's is 1.0.
_NEWER_THAN_THE_GENERATOR = re.compile(r".*_(ServiceDesc|FullMethodName)")


def modelled(model: Model, schema: Schema, package: str) -> list[Scope]:
    scopes: list[Scope] = []
    for file in schema.files_in(package):
        unit = Unit(file, schema, [found for found in map(schema.message, types_of(file)) if found], names_in(file))
        scopes += model.top_level(unit)
        scopes += [scope for declared in (*unit.types, *unit.services) for scope in own_scopes(model, declared, unit)]
    return list(merged(scopes).values())


def clashes(model: Model, scopes: list[Scope]) -> list[str]:
    return [f"{scope.label}: {clash.name.text}" for scope in scopes for clash in clashes_in(scope, model)]


def disagreements(model: Model, scopes: list[Scope], generated: Generated, fixed: set[str]) -> Iterator[str]:
    """`fixed` are the identifiers that the generator writes whatever the schema's names are."""
    expected_clashes = clashes(model, scopes)
    if generated.fault and not expected_clashes:
        yield f"the model has no clash, but: {generated.fault}"
    if expected_clashes and not generated.fault:
        yield f"the code is sound, but the model has a clash: {expected_clashes[0]}"
    if generated.fault or expected_clashes:
        return
    written: dict[str, set[str]] = {}
    for declared in generated.declarations:
        for label in _labels(declared, model) if declared.is_public else ():
            written.setdefault(label, set()).add(declared.name)
    expected = {(scope.label, name.text) for scope in scopes for name in scope.names if name.is_public}
    for label, text in sorted(expected):
        if text not in written.get(label, ()) and not _NEWER_THAN_THE_GENERATOR.fullmatch(text):
            yield f"the generator does not write {label}: {text}"
    known = {(scope.label, name.text) for scope in scopes for name in scope.names}
    labels = {scope.label for scope in scopes}
    for declared in public_ones(generated, model.language):
        homes = labels.intersection(_labels(declared, model))
        if homes and declared.name not in fixed and known.isdisjoint((label, declared.name) for label in homes):
            yield f"the model lacks {min(homes)}: {declared.name}"


def public_ones(generated: Generated, language: str) -> list[Declared]:
    internal = re.compile(_INTERNAL.get(language, ""))
    return [each for each in generated.declarations if each.is_public and not internal.fullmatch(each.name)]


def _labels(declared: Declared, model: Model) -> set[str]:
    """A model labels a class without its package, and a Java message without its file's class or its builder."""
    scope = declared.scope
    if len(scope) < 2:
        return {"".join(scope)}
    paths = [scope[1:]]
    if model.language == "java":
        paths += [scope[2:]]
        paths += [path[:-1] for path in paths if path[-1:] == ("Builder",)]
    return {model.separator.join(path) for path in paths if path}
