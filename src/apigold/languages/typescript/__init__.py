"""TypeScript, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language("typescript", "TypeScript", position=6, plugin_words=r"es|ts|js|typescript|web|node")
