"""Readable if-then rules with exact counts, mined from tables where they lie."""
