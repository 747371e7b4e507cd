"""Go, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language(
    "go",
    "Go",
    position=2,
    plugin_words=r"go|golang|gogo\w*|gofast|gocosmos|vtproto|gateway",
    option_prefix="go_package",
)
