"""From noisy spectra to an `Estimate`, by one of three enhancers."""
