"""Noise PSD estimation: paper N (Nielsen et al., 2018) and the models that it weighs."""
