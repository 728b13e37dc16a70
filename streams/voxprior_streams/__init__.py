"""The role that serves live audio over WebSockets."""
