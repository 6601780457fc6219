"""Builds sqlglot trees. It never runs them, and imports nothing from roughsql."""
