"""Checks that a table cannot give its answers away, and that it is large enough."""
