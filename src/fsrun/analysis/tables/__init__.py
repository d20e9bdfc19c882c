"""Results laid out in rows and columns."""
