"""500 mixed jobs on loopback while processes are killed, frozen and robbed of messages.

Every accepted job must end once, with the result that an undisturbed run gives.
"""

import hashlib
import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import psutil

from benchmarks.corpus import Corpus
from benchmarks.harness import Api, Service, until
from benchmarks.jobs import JOBS
from benchmarks.recordings import enrol_everyone, scratch_service
from voxprior_store import keys

COUNT, LEASE_SECONDS, PAUSE_SECONDS = 500, 3, 2.5


def freeze(service: Service) -> None:
    family = [service.role("worker"), *service.pool()][random.randrange(2) :][:2]
    for process in family:
        process.suspend()
    time.sleep(LEASE_SECONDS + 2)
    for process in family:
        process.resume()


FAULTS = {
    "kill -9 of a child": lambda service: until(service.busy_children, 10)[0].kill(),
    "message removed": lambda service: until(lambda: service.redis().rpop(keys.QUEUE), 5),
    "kill -9 of the API": lambda service: service.role("api").kill(),
    "frozen past the lease": freeze,
    "kill -9 of Redis": lambda service: service.role("redis").kill(),
    "SIGTERM of the worker": lambda service: service.role("worker").terminate(),
    "kill -9 of the worker": lambda service: service.role("worker").kill(),
}


def outcome(api: Api, job: dict[str, Any]) -> object:
    if job["kind"] == "enrol" or job["error"]:
        return job["status"], job["error"] and job["error"]["code"]
    audio = api.get(job["links"]["audio"]).content if "audio" in job["links"] else b""
    return job["result"], hashlib.sha256(audio).hexdigest()


def under_faults(corpus: Corpus) -> None:
    random.seed(0)
    with scratch_service(2, lease_seconds=LEASE_SECONDS) as (service, _):
        api, names = service.api, enrol_everyone(corpus, service)
        extra = {"identify": {"candidates": names[:4]}, "verify": {"speaker": names[0]}}
        clips = [path.read_bytes() for path in corpus.files("enhance/noisy")[:2]]
        cases = [(j.kind, c, j.options | extra.get(j.kind, {})) for j in JOBS[:-1] for c in clips]
        cases += [("enhance", b"not audio", {}), ("speakers/soak/enrolments", clips[0], {})]
        api.run("speakers/soak/enrolments", corpus.files("speakers/enrol")[0].read_bytes())
        expected = [
            outcome(api, api.ended(api.start(route, audio, **options)))
            for route, audio, options in cases
        ]
        picks = random.choices(range(len(cases)), k=COUNT)
        injected, over, ended_before = Counter(), threading.Event(), _ended_jobs(service)

        def disturb() -> None:
            for name, fault in itertools.islice(itertools.cycle(FAULTS.items()), 100):
                if over.wait(PAUSE_SECONDS):
                    return
                with suppress(psutil.Error, TimeoutError):
                    api.ready(2)
                    fault(service)
                    injected[name] += 1

        def client(number: int) -> dict[str, Any]:
            """Retries with one idempotency key, as a real client would."""
            route, audio, options = cases[picks[number]]
            key = {"Idempotency-Key": str(number)}
            return api.ended(
                until(lambda: api.submit(route, audio, 0, key, **options).json().get("id"))
            )

        (saboteur := threading.Thread(target=disturb)).start()
        with ThreadPoolExecutor(8) as clients:
            try:
                jobs = list(clients.map(client, range(COUNT)))
            finally:
                over.set()
        saboteur.join()
        api.ready(2)
        enrolments = len(api.get("/v1/speakers/soak").json()["enrolments"]) - 2
        findings = {
            "wrong outcomes": sum(
                outcome(api, job) != expected[pick] for job, pick in zip(jobs, picks, strict=True)
            ),
            "jobs changed after ending": sum(api.job(job["id"]) != job for job in jobs),
            "endings beyond one a job": _ended_jobs(service) - ended_before - COUNT,
            "enrolments lost or doubled": enrolments - picks.count(len(cases) - 1),
            "kinds of fault never injected": len(FAULTS) - len(injected),
        }
    retried = sum(job["attempts"] > 1 for job in jobs)
    print(f"{COUNT} jobs, {retried} of them retried. Faults: {dict(injected)}.\n{findings}")
    if any(findings.values()):
        raise SystemExit("The soak failed.")


def _ended_jobs(service: Service) -> int:
    totals = service.redis().hgetall(keys.METRICS)
    return round(sum(float(amount) for field, amount in totals.items() if b":jobs:" in field))


PARTS = [under_faults]
