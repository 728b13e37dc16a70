"""Pictures of results, drawn from a summary of bounded size."""
