"""5,000 mixed jobs on loopback, with their files in S3, under 100 faults.

Every accepted job must end once, with the result that an undisturbed run gives.
"""

import hashlib
import itertools
import random
import resource
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks.corpus import RATE, Corpus
from benchmarks.harness import Api, Service, encoded, until
from benchmarks.jobs import JOBS
from benchmarks.object_store import ObjectStore
from benchmarks.recordings import enrol_everyone
from voxprior_store import keys

COUNT, FAULT_COUNT, LEASE_SECONDS, CLIP_SECONDS = 5000, 100, 3, 2
SETTINGS = {"lease_seconds": LEASE_SECONDS, "erase_interval": 30}


def freeze(*processes: psutil.Process, seconds: float = LEASE_SECONDS + 2) -> None:
    for process in processes:
        process.suspend()
    time.sleep(seconds)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def lose_acknowledgements(service: Service) -> None:
    """The worker learns that its jobs have ended only once Redis has stopped."""
    worker, redis = service.role("worker"), service.role("redis")
    worker.suspend()
    time.sleep(0.3)
    redis.suspend()
    worker.resume()
    time.sleep(0.3)
    redis.kill()


def fill_disk(service: Service) -> None:
    """For the workers' scratch files, by a limit on their size."""
    for most in (1000, resource.RLIM_INFINITY):
        for child in service.pool():
            child.rlimit(resource.RLIMIT_FSIZE, (most, resource.RLIM_INFINITY))
        time.sleep(0.5)


def faults(service: Service, bucket: ObjectStore) -> dict[str, Callable[[], object]]:
    role = service.role
    return {
        "kill -9 of a child": lambda: until(service.busy_children, 10)[0].kill(),
        "message removed": lambda: until(lambda: service.redis().rpop(keys.QUEUE), 5),
        "kill -9 of the API": lambda: role("api").kill(),
        "frozen past the lease": lambda: freeze(
            *random.sample([role("worker"), *service.pool()], 2)
        ),
        "kill -9 of Redis": lambda: role("redis").kill(),
        "SIGTERM of the worker": lambda: role("worker").terminate(),
        "lost acknowledgements": lambda: lose_acknowledgements(service),
        "full disk": lambda: fill_disk(service),
        "stopped object store": lambda: freeze(bucket.process, seconds=random.choice([2, 12])),
        "kill -9 of the worker": lambda: role("worker").kill(),
    }


@contextmanager
def service_on_s3() -> Iterator[tuple[Service, ObjectStore]]:
    with TemporaryDirectory() as folder, ObjectStore(Path(folder, "s3")) as bucket:
        service = Service(Path(folder), 2, **SETTINGS, storage_url=bucket.url)
        service.variables = bucket.variables
        with service:
            yield service, bucket


def outcome(api: Api, job: dict[str, Any]) -> object:
    if job["kind"] == "enrol" or job["error"]:
        return job["status"], job["error"] and job["error"]["code"]
    audio = api.get(job["links"]["audio"]).content if "audio" in job["links"] else b""
    return job["result"], hashlib.sha256(audio).hexdigest()


def under_faults(corpus: Corpus) -> None:
    random.seed(0)
    with service_on_s3() as (service, bucket):
        api, names = service.api, enrol_everyone(corpus, service)
        extra = {"identify": {"candidates": names[:4]}, "verify": {"speaker": names[0]}}
        clips = [encoded(noisy[RATE:][: CLIP_SECONDS * RATE]) for _, noisy in corpus.pairs[:2]]
        cases = [(j.kind, c, j.options | extra.get(j.kind, {})) for j in JOBS[:-1] for c in clips]
        cases += [("enhance", b"not audio", {}), ("speakers/soak/enrolments", clips[0], {})]
        api.run("speakers/soak/enrolments", corpus.files("speakers/enrol")[0].read_bytes())
        expected = [
            outcome(api, api.ended(api.start(route, audio, **options)))
            for route, audio, options in cases
        ]
        picks = random.choices(range(len(cases)), k=COUNT)
        injected, over, ended_before = Counter(), threading.Event(), _ended_jobs(service)
        kinds, started, refused = faults(service, bucket), [], []

        def disturb() -> None:
            """Evenly over the jobs."""
            for name, fault in itertools.cycle(kinds.items()):
                while len(started) < (injected.total() + 0.5) * COUNT / FAULT_COUNT:
                    if over.wait(0.02):
                        return
                with suppress(psutil.Error, TimeoutError):
                    api.ready(2)
                    fault()
                    injected[name] += 1

        def client(number: int) -> dict[str, Any]:
            """Retries with one idempotency key, as a real client would."""
            route, audio, options = cases[picks[number]]
            key = {"Idempotency-Key": str(number)}
            started.append(number)
            while True:
                job = api.ended(
                    until(lambda: api.submit(route, audio, 0, key, **options).json().get("id"))
                )
                if not job["error"] or job["error"]["code"] != "disk_full":
                    return job
                refused.append(job)

        (saboteur := threading.Thread(target=disturb)).start()
        with ThreadPoolExecutor(8) as clients:
            try:
                jobs = list(clients.map(client, range(COUNT)))
            finally:
                over.set()
        saboteur.join()
        api.ready(2)
        enrolments = len(api.get("/v1/speakers/soak").json()["enrolments"]) - 2
        pairs = zip(jobs, picks, strict=True)
        wrong = [job for job, pick in pairs if outcome(api, job) != expected[pick]]
        time.sleep(SETTINGS["erase_interval"] + 5)  # an upload that timed out may still have landed
        listed = {name.decode() for name in service.redis().zrange(keys.FILES, 0, -1)}
        findings = {
            "wrong outcomes": wrong,
            "jobs changed after ending": sum(api.job(job["id"]) != job for job in jobs),
            "endings beyond one a job": _ended_jobs(service) - ended_before - COUNT - len(refused),
            "enrolments lost or doubled": enrolments - picks.count(len(cases) - 1),
            "files left over": len({Path(name).name for name in bucket.files()} - listed),
            "kinds of fault never injected": len(kinds) - len(injected),
        }
    retried = sum(job["attempts"] > 1 for job in jobs)
    print(f"{COUNT} jobs, {retried} of them retried, and {len(refused)} sent again after")
    print(f"`disk_full`. {injected.total()} faults: {dict(injected)}.\n{findings}")
    if any(findings.values()):
        raise SystemExit("The soak failed.")


def _ended_jobs(service: Service) -> int:
    totals = service.redis().hgetall(keys.METRICS)
    return round(sum(float(amount) for field, amount in totals.items() if b":jobs:" in field))


PARTS = [under_faults]
