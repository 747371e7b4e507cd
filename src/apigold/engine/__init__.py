"""The commands, without their printing. Each returns an Outcome."""
