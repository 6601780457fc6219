"""Frozen values that make up a model. They have the shape of its JSON."""
