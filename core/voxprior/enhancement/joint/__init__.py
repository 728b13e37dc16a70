"""Paper M, which enhances speech and says who is talking at the same time."""
