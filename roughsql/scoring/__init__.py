"""Applying rules to rows, and judging them by the counts."""
