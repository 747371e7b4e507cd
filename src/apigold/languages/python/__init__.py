"""Python, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language("python", "Python", position=5, plugin_words=r"python|py|pyi|mypy", option_prefix="py_")
