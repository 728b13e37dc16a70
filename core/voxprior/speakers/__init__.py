"""Voices, and telling them apart."""
