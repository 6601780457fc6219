"""The ways to cut an ordered feature into intervals."""
