"""Models and results as text, JSON and SQL."""
