"""Rules for enums and their values."""
