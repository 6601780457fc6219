"""The methods that turn a decision table into rules."""
