"""Health and metrics. They need no key, and show nothing of any tenant."""

from collections.abc import Iterator
from itertools import accumulate

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from voxprior_service.dependencies import StoreArg
from voxprior_service.problems import documented
from voxprior_store.errors import Unavailable
from voxprior_store.metrics import BUCKETS
from voxprior_store.store import Store

router = APIRouter(tags=["operations"], responses=documented(403))


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The API process is alive."""
    return {"status": "ok"}


@router.get("/readyz", responses=documented(503))
def readiness(store: StoreArg) -> dict[str, str | int]:
    """Redis and the file store answer, and at least one warm worker is taking work."""
    store.blobs.probe()
    if not (slots := len(store.claims.slots())):
        raise Unavailable("no_worker", "No worker is taking work. One may still be warming up.")
    return {"status": "ready", "workers": slots}


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(503))
def metrics(store: StoreArg) -> bytes:
    """For Prometheus. The totals cover all workers."""
    registry = CollectorRegistry()
    registry.register(_Totals(store))
    return generate_latest(registry)


class _Totals(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        queued, running = self._store.jobs.counts()
        used, budget = self._store.budget.usage()
        for name, text, level in [
            ("queue_depth", "Jobs waiting for a worker", queued),
            ("jobs_running", "Jobs held by a worker", running),
            ("workers", "Warm worker processes", len(self._store.claims.slots())),
            ("storage_used_bytes", "Held or reserved in the file store", used),
            ("storage_limit_bytes", "The storage budget", budget),
        ]:
            yield GaugeMetricFamily(f"voxprior_{name}", text, level)

        totals = self._store.totals()
        for measure, name, text, labels in [
            ("jobs", "jobs", "Finished jobs", ["kind", "status"]),
            ("failures", "job_failures", "Failed jobs", ["kind", "code"]),
            ("audio", "audio_seconds", "Audio processed", ["kind"]),
        ]:
            counter = CounterMetricFamily(f"voxprior_{name}", text, labels=labels)
            for kind, amounts in totals[measure].items():
                for label, amount in amounts.items():
                    counter.add_metric([kind, label][: len(labels)], amount)
            yield counter
        for measure, text in [("wait", "Time in the queue"), ("duration", "Time on a worker")]:
            histogram = HistogramMetricFamily(
                f"voxprior_job_{measure}_seconds", text, labels=["kind"]
            )
            for kind, amounts in totals[measure].items():
                counts = accumulate(amounts.get(str(bound), 0) for bound in BUCKETS)
                buckets = list(zip(map(floatToGoString, BUCKETS), counts, strict=True))
                histogram.add_metric([kind], buckets, amounts["sum"])
            yield histogram
