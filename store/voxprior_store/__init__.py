"""Everything that is kept, in Redis and in files. No other package knows the name of a key."""
