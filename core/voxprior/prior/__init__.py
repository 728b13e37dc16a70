"""The learned prior: one network pass gives speech, noise and speech presence."""
