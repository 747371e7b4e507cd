"""Kotlin, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language(
    "kotlin",
    "Kotlin",
    position=9,
    plugin_words=r"kotlin|grpckt",
    manifest=("build.gradle.kts", r"protobuf-kotlin|grpc-kotlin"),
    is_assumed=False,
    builds_on="java",
)
