"""A recording as a stream of estimates, and the outputs that consume it."""
