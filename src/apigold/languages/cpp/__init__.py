"""C++, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language("cpp", "C++", position=3, plugin_words=r"cpp", option_prefix="cc_")
