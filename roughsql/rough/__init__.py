"""Rough sets: discretization, approximations, the core and reducts."""
