"""Compiled stand-ins for scikit-learn estimators. They steer a search, and never give a reported score."""
