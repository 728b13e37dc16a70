"""Totals over all workers, counted in the transaction that ends each job."""

from collections import defaultdict

from redis import Redis
from redis.client import Pipeline

from voxprior_store import keys
from voxprior_store.records import Job

BUCKETS = (0.05, 0.25, 1, 5, 30, 120, 600, float("inf"))


def count(pipe: Pipeline, job: Job) -> None:
    amounts = {f"jobs:{job.status}": 1.0}
    if job.error:
        amounts[f"failures:{job.error.code}"] = 1
    if job.result:
        amounts["audio:seconds"] = job.result["input"]["seconds"]
    if job.started_at and job.finished_at:
        spans = {
            "wait": job.started_at - job.created_at,
            "duration": job.finished_at - job.started_at,
        }
        for name, span in spans.items():
            amounts[f"{name}:sum"] = seconds = span.total_seconds()
            amounts[f"{name}:{next(bound for bound in BUCKETS if seconds <= bound)}"] = 1
    for field, amount in amounts.items():
        pipe.hincrbyfloat(keys.METRICS, f"{job.kind}:{field}", amount)


def totals(redis: Redis) -> dict[str, dict[str, dict[str, float]]]:
    """By measure, then by the job's kind, then by label."""
    found: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for field, value in redis.hgetall(keys.METRICS).items():
        kind, measure, label = field.decode().split(":")
        found[measure][kind][label] = float(value)
    return found
