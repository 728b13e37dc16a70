"""Recipes for the shipped models. Not installed: see docs/model-card.md."""
