"""Finds the name clashes that javac and the C# compiler would reject. || The code cannot really be compiled, because
the runtimes are only available from Maven and NuGet.
"""

from oracle.braces import Declared

# Only the keywords that the random schemas use as names are listed. Kotlin's generator escapes its own.
_KEYWORDS = {"class", "default", "new", "int", "null", "import"}


def fault_in(declarations: list[Declared], language: str) -> str:
    kinds: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for scope, name, kind, _, head in declarations:
        where = ".".join((*scope, name))
        if name in _KEYWORDS and language != "kotlin" and (language, name) != ("csharp", "import"):
            return f"{where} is a keyword"
        if language == "java" and kind == "type" and name in scope[1:]:
            return f"{where} is named like a class around it"
        is_enum_member = head.startswith(f"{name} =")
        if language == "csharp" and len(scope) > 1 and name == scope[-1] and not is_enum_member:
            return f"{where} is named like its class"
        earlier = kinds.setdefault((scope, name), [])
        # Java and Kotlin keep types, fields and methods apart. In C#, only methods can share a name.
        may_share = language != "csharp" or all(each.startswith("(") for each in (*earlier, kind))
        if earlier and (kind in earlier or not may_share):
            return f"{where} is declared twice"
        earlier.append(kind)
    return ""
