"""Rules for generated code."""
