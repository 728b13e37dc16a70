"""Audio that is cleaned as it arrives."""
