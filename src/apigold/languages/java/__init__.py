"""Java, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language("java", "Java", position=1, plugin_words=r"java|javalite", option_prefix="java_")
