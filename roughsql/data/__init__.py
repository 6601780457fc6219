"""From a user's source to a decision table in an engine."""
