"""Data frames to tables, figures and the HTML page."""
