"""Rust, and the signs that a project uses it."""

from apigold.languages.language import Language

LANGUAGE = Language(
    "rust",
    "Rust",
    position=7,
    plugin_words=r"prost|tonic|neoeinstein|serde|crate",
    manifest=("Cargo.toml", r"(?m)^\s*(\[[\w.-]+\.)?(prost|tonic)\b"),
    is_assumed=False,
)
