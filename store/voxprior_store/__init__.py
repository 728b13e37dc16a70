"""Everything that is kept in Redis. No other package knows the name of a key."""
