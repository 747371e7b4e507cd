"""The identifiers that each language's generator writes. `docs/languages.md` names the generators and versions."""
