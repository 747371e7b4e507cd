"""Swift, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language(
    "swift",
    "Swift",
    position=8,
    plugin_words=r"swift",
    option_prefix="swift_",
    manifest=("Package.swift", r"swift-protobuf|grpc-swift"),
    is_assumed=False,
)
