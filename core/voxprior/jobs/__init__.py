"""Each kind of job, as one pass over a recording that may be of any length."""
