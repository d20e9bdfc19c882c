"""From an Experiment to stored cells."""
