"""The papers' methods, which count every row: peeling, trees, value reduction and LEM2."""
