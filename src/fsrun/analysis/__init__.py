"""Stored cells to data frames."""
