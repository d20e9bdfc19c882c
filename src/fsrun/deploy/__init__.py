"""The two ends of a study: from a file to a config, and from a config to a model that predicts."""
