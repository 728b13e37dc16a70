"""The service from end to end on real speech: enrol, run every kind of job, restart, look again."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import Corpus
from benchmarks.harness import Service
from benchmarks.jobs import JOBS
from benchmarks.recordings import enrol_everyone


def end_to_end(corpus: Corpus) -> None:
    recordings = [corpus.files(part)[0] for part in ("enhance/noisy", "conversations", "vad")]
    with TemporaryDirectory() as folder:
        with Service(Path(folder)) as service:
            names = enrol_everyone(corpus, service)
            for job in (job for job in JOBS if job.kind != "enrol"):
                for path in recordings:
                    job.over_http(service.api, path, names[0])
            before = service.api.get("/v1/speakers").json()["items"]
        with Service(Path(folder)) as service:
            after = service.api.get("/v1/speakers").json()["items"]
            files = corpus.files("speakers/enrol")
            found = [
                service.api.run("identify", path.read_bytes())["result"]["speaker"]
                for path in files
            ]
    if after != before or found != names:
        raise SystemExit("The speakers did not come through the restart.")
    print(f"Every job succeeded, and {len(after)} speakers were identified after a restart.")


PARTS = [end_to_end]
