"""Rules for gogoproto's options. Each is compared by its effect under gogo, gogofaster and gogoslick."""
