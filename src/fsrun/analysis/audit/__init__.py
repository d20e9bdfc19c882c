"""Whether the figures in a published table are possible."""
