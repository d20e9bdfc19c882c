"""Estimators by name, and preprocessing."""
