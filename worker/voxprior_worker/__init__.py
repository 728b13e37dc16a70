"""Celery workers: claim a job, call the library, commit."""
