"""Rules for options, and for the contracts that annotations state."""
