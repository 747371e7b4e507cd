"""Rules for whole types, services and files, and for what they reserve."""
