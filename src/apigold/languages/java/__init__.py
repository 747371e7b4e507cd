"""Java, and the signs that a project uses it. Kotlin's plugins count, since their code builds on Java's."""

from apigold.languages.language import Language

LANGUAGE = Language("java", "Java", position=1, plugin_words=r"java|javalite|kotlin|grpckt", option_prefix="java_")
