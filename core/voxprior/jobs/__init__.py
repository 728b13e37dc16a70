"""One file for each kind of job, and the table of kinds.

The API and `--help` read these files, so each imports the numerical core only when it runs.
"""
