"""C#, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language("csharp", "C#", position=4, plugin_words=r"csharp", option_prefix="csharp_")
