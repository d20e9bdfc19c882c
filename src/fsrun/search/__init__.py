"""The optimisers. They see masks and scores, never data."""
