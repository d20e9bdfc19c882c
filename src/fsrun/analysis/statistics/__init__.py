"""Scores of stored cells, and tests of the differences between methods."""
