"""Two versions of one language's scopes in, and out what is lost, retyped, renamed or newly clashing."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from apigold.languages.scope import Model, Name, Scope
from apigold.languages.unit import Unit
from apigold.schema.model import Enum, Message, Service, Type

Scopes = dict[tuple[str, str], Scope]
# The name that an element of the old version has in the new one.
Successor = Callable[[str], str]


class Impact(NamedTuple):
    """A `displaced` identifier has another name because of the `rival`. Symbols are those of the new version."""

    language: str
    kind: Literal["lost", "retyped", "displaced", "clash"]
    symbol: str
    text: str
    rival: str = ""
    kept_by: str = ""
    former: str = ""  # The symbol in the old version.
    is_freed: bool = False  # The rival no longer has the name that displaced it.


class Clash(NamedTuple):
    """`rival` is None where the language itself refuses the name."""

    name: Name
    rival: Name | None


def own_scopes(model: Model, declared: Type | Service, unit: Unit) -> Iterable[Scope]:
    if isinstance(declared, Message):
        return model.message(declared, unit)
    return model.enum(declared, unit) if isinstance(declared, Enum) else model.service(declared, unit)


def merged(scopes: Iterable[Scope], successor: Successor = str) -> Scopes:
    """By their owners' new names. A type that stands in several goldens counts once."""
    found: Scopes = {}
    for scope in scopes:
        key = (successor(scope.owner), scope.part)
        if scope.owner:
            found.setdefault(key, scope)
        else:
            found.setdefault(key, scope._replace(names=[])).names.extend(scope.names)
    return found


def clashes_in(scope: Scope, model: Model) -> Iterator[Clash]:
    seen: dict[str, list[Name]] = {}
    for name in scope.names:
        if name.text not in seen:
            seen[name.text] = [name]
            if name.is_public and model.refusal(name):
                yield Clash(name, None)
            continue
        for earlier in seen[name.text]:
            if not name.signature or not earlier.signature or name.signature == earlier.signature:
                yield Clash(name, earlier)
                break
        seen[name.text].append(name)


class _Placed(NamedTuple):
    scope: Scope
    name: Name


class Differences:
    def __init__(self, model: Model, old: Scopes, new: Scopes, successor: Successor) -> None:
        self._model, self._successor = model, successor
        same = {key for key, scope in old.items() if key in new and scope.names == new[key].names}
        self._old = {key: scope for key, scope in old.items() if key not in same}
        self._new = {key: scope for key, scope in new.items() if key not in same}

    def impacts(self) -> Iterator[Impact]:
        """At most one of each kind for each symbol, but one for each rival."""
        yield from self._losses()
        yield from self._new_clashes()

    def _losses(self) -> Iterator[Impact]:
        lost: dict[str, list[_Placed]] = {}
        retyped: dict[str, _Placed] = {}
        for key, scope in self._old.items():
            now = self._new[key].names if key in self._new else []
            unchanged = set(now)
            if not (suspects := [name for name in scope.names if name.is_public and name not in unchanged]):
                continue
            types: dict[tuple[str, str], list[str]] = {}
            for name in now:
                if name.is_public:
                    types.setdefault((name.text, name.symbol), []).append(name.type)
            for name in suspects:
                kept = types.get((name.text, self._successor(name.symbol)))
                if kept is None:
                    lost.setdefault(name.symbol, []).append(_Placed(scope, name))
                elif name.type not in kept and self._renamed_type(name.type) not in kept:
                    retyped.setdefault(name.symbol, _Placed(scope, name))
        if lost:
            gained = self._gains({self._successor(symbol) for symbol in lost})
            for symbol, names in lost.items():
                yield self._loss(symbol, names, gained.get(self._successor(symbol), []))
        for symbol, placed in retyped.items():
            text = f"`{self._shown(placed)}` has another type"
            yield Impact(self._model.language, "retyped", self._successor(symbol), text, former=symbol)

    def _gains(self, symbols: set[str]) -> dict[str, list[_Placed]]:
        gained: dict[str, list[_Placed]] = {}
        for key, scope in self._new.items():
            if names := [name for name in scope.names if name.symbol in symbols and name.is_public]:
                was = self._old[key].names if key in self._old else []
                had = {(name.text, self._successor(name.symbol)) for name in was if name.is_public}
                for name in names:
                    if (name.text, name.symbol) not in had:
                        gained.setdefault(name.symbol, []).append(_Placed(scope, name))
        return gained

    def _loss(self, symbol: str, lost: list[_Placed], gained: list[_Placed]) -> Impact:
        successor, first = self._successor(symbol), lost[0]
        impact = Impact(self._model.language, "lost", successor, "", kept_by=first.name.kept_by, former=symbol)
        causes = {self._successor(was.name.cause) for was in lost} ^ {now.name.cause for now in gained}
        if gained and successor == symbol and (rivals := sorted(causes - {""})):
            rival = next((now.name.cause for now in gained if now.name.cause in rivals), rivals[0])
            impact = impact._replace(
                kind="displaced", rival=rival, is_freed=all(now.name.cause != rival for now in gained)
            )
        elif len(gained) != len(lost):
            return impact._replace(text=f"`{self._shown(first)}` is gone")
        was, now = self._shown(first), self._shown(gained[0])
        return impact._replace(text=f"`{was}` becomes `{now}`" if was != now else f"`{was}` is imported from elsewhere")

    def _new_clashes(self) -> Iterator[Impact]:
        found = [(scope, clash) for scope in self._new.values() for clash in clashes_in(scope, self._model)]
        if not found:
            return
        earlier = (clash for scope in self._old.values() for clash in clashes_in(scope, self._model))
        known = {frozenset(self._successor(name.symbol) for name in clash if name) for clash in earlier}
        for scope, (name, rival) in found:
            parties = frozenset([name.symbol, rival.symbol if rival else name.symbol])
            if parties not in known:
                known.add(parties)
                shown = self._shown(_Placed(scope, name))
                text = f"`{shown}` is declared twice" if rival else f"`{name.text}` is {self._model.refusal(name)}"
                yield Impact(self._model.language, "clash", name.symbol, text, rival.symbol if rival else "")

    def _renamed_type(self, text: str) -> str:
        return re.sub(r"\.([\w.]+)", lambda found: f".{self._successor(found[1])}", text)

    def _shown(self, placed: _Placed) -> str:
        label, text = placed.scope.label, placed.name.text
        return f"{label}{self._model.separator}{text}" if label else text
