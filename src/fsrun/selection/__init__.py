"""Selectors, and the recipe that joins preprocessing, selection and a model."""
