"""A typed client for the HTTP API.

    with Client() as client:
        client.enrol("ada", ["ada.wav"])
        job = client.enhance("noisy.m4a", identify=True)
        client.download(job.id, "audio", "clean.wav")

Keyword options are the API's form fields, and a file is a path or an open binary file. A refusal,
or a job that fails, raises `ServerError`.
"""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, Any, Self, cast
from urllib.parse import quote

from voxprior import schemas
from voxprior.files import File, path_of, reading
from voxprior.jobs import kinds
from voxprior.jobs.activity import ActivityResult
from voxprior.jobs.diarize import DiarizeResult
from voxprior.jobs.enhance import EnhanceResult
from voxprior.jobs.identify import IdentifyResult
from voxprior.jobs.noise import NoiseResult
from voxprior.jobs.verify import VerifyResult
from voxprior.results import Result
from voxprior.schemas import CANCELLED, Job, Speaker
from voxprior_cli.connection import Connection
from voxprior_cli.connection import ServerError as ServerError

POLL_SECONDS = 1


class Done[ResultKind: Result]:
    """A job that succeeded."""

    def __init__(self, job: Job) -> None:
        self.id, self.job = job.id, job
        self.result = cast(ResultKind, job.result)


class Client:
    """`server` and `api_key` default to VOXPRIOR_SERVER and VOXPRIOR_API_KEY.

    A busy or restarting service is waited for, for up to `patience` seconds in each call.
    """

    # For editors only: `__getattr__` gives them.
    enhance: Callable[..., Done[EnhanceResult]]
    diarize: Callable[..., Done[DiarizeResult]]
    identify: Callable[..., Done[IdentifyResult]]
    noise: Callable[..., Done[NoiseResult]]
    activity: Callable[..., Done[ActivityResult]]

    def __init__(
        self,
        server: str | None = None,
        api_key: str | None = None,
        progress: Callable[[float], None] = lambda _: None,
        patience: float = 60,
    ) -> None:
        self._connection, self._progress = Connection(server, api_key, patience), progress
        self._call = self._connection.call

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.http.close()

    def __getattr__(self, kind: str) -> Callable[..., Done[Any]]:
        """Every kind of job is a method: `client.noise(audio, **options)`."""
        if kind not in kinds.KINDS:
            raise AttributeError(f"'Client' object has no attribute {kind!r}")
        return partial(self.run, kind)

    def submit(self, kind: str, audio: File | None = None, **options: Any) -> Job:
        """Without waiting for it."""
        return self._submit(f"/v1/{kinds.find(kind).name}", [audio], options, 0)

    def run(self, kind: str, audio: File | None = None, **options: Any) -> Done[Any]:
        return self._run(f"/v1/{kinds.find(kind).name}", [audio], options)

    def upload(self, audio: File, **options: Any) -> Done[schemas.RecordingResult]:
        """Once, for several jobs: `client.enhance(recording=uploaded.id)`."""
        return self._run("/v1/recordings", [audio], options)

    def verify(self, speaker: str, audio: File | None = None, **options: Any) -> Done[VerifyResult]:
        return self.run("verify", audio, speaker=speaker, **options)

    def enrol(
        self, speaker: str, audio: Sequence[File] | File = (), **options: Any
    ) -> Done[schemas.EnrolResult]:
        """From files, or from what a job heard: `enrol("ada", job=id, talker="talker_1")`."""
        files = audio if isinstance(audio, Sequence) and not isinstance(audio, str) else [audio]
        return self._run(f"{_speaker(speaker)}/enrolments", files, options)

    def job(self, id: str, wait: float = 0) -> Job:
        """As it is now, or after waiting up to `wait` seconds for its end."""
        return Job(**self._call("GET", _job(id), params={"wait": wait}))

    def wait(self, job: Job | str) -> Done[Any]:
        job = self.job(job) if isinstance(job, str) else job
        while job.status in ("queued", "running"):
            self._progress(job.progress)
            job = self.job(job.id, POLL_SECONDS)
        if job.status != "succeeded":
            raise ServerError((job.error or CANCELLED).model_copy(update={"job": job.id}))
        return Done(job)

    def jobs(
        self,
        *,
        status: str | None = None,
        kind: str | None = None,
        reference: str | None = None,
        source: str | None = None,
    ) -> Iterator[Job]:
        """Newest first."""
        filters = {"status": status, "kind": kind, "reference": reference, "source": source}
        return map(Job.model_validate, self._pages("/v1/jobs", filters | {"limit": 100}))

    def cancel(self, id: str) -> Job:
        return Job(**self._call("POST", f"{_job(id)}/cancel"))

    def delete_job(self, id: str) -> None:
        self._call("DELETE", _job(id))

    def download(self, job_id: str, part: str, path: File) -> None:
        """`part` is one of the job's `links`, `spectrograms/input` or `spectrograms/enhanced`."""
        part = f"talkers/{_segment(part)}/audio" if part.startswith("talker_") else part
        self._connection.save(f"{_job(job_id)}/{part}", path)

    def speakers(self, q: str | None = None) -> Iterator[Speaker]:
        """All, or those with the words of `q` in their ids or names."""
        return map(Speaker.model_validate, self._pages("/v1/speakers", {"q": q, "limit": 1000}))

    def speaker(self, speaker: str) -> Speaker:
        return Speaker(**self._call("GET", _speaker(speaker)))

    def rename_speaker(self, speaker: str, name: str | None) -> Speaker:
        return Speaker(**self._call("PATCH", _speaker(speaker), json={"name": name}))

    def delete_speaker(self, speaker: str, enrolment: str | None = None) -> None:
        """The whole speaker, or only one of their enrolments."""
        part = "" if enrolment is None else f"/enrolments/{_segment(enrolment)}"
        self._call("DELETE", _speaker(speaker) + part)

    def export_speaker(self, speaker: str, path: File) -> None:
        self._connection.save(f"{_speaker(speaker)}/archive", path)

    def import_speaker(self, speaker: str, path: File, *, replace: bool = False) -> Speaker:
        with reading(path) as file:
            url, body = f"{_speaker(speaker)}/archive", file.read()
        return Speaker(**self._call("PUT", url, params={"replace": replace}, content=body))

    def ready(self) -> dict[str, Any]:
        """What `/readyz` says, once the service takes work."""
        return dict(self._call("GET", "/readyz"))

    def _run(self, route: str, audio: Sequence[File | None], options: dict[str, Any]) -> Done[Any]:
        job = self._submit(route, audio, options, POLL_SECONDS)
        try:
            return self.wait(job)
        except KeyboardInterrupt:
            with suppress(ServerError):
                self.cancel(job.id)
            raise

    def _submit(
        self, route: str, audio: Sequence[File | None], options: dict[str, Any], wait: float
    ) -> Job:
        fields = _given(options)
        headers = {"Idempotency-Key": fields.pop("idempotency_key", None) or secrets.token_hex(16)}
        sources = [("audio", file) for file in audio if file is not None]
        sources += [(name, fields.pop(name)) for name in kinds.SAMPLES if name in fields]
        with ExitStack() as stack:
            files = [(name, _upload(stack, source)) for name, source in sources]
            request = {"params": {"wait": wait}, "data": fields, "files": files}
            return Job(**self._call("POST", route, headers=headers, **request))

    def _pages(self, url: str, filters: dict[str, Any]) -> Iterator[Any]:
        after = None
        while True:
            page = self._call("GET", url, params=_given(filters | {"after": after}))
            yield from page["items"]
            if not (after := page["next"]):
                return


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _upload(stack: ExitStack, source: File) -> tuple[str, IO[bytes]]:
    """A name on disk need not be UTF-8, and a form's must."""
    name = os.fsencode(path.name) if (path := path_of(source)) else b"audio"
    return name.decode(errors="replace"), stack.enter_context(reading(source))


def _job(id: str) -> str:
    return f"/v1/jobs/{_segment(id)}"


def _speaker(id: str) -> str:
    return f"/v1/speakers/{_segment(id)}"


def _segment(text: str) -> str:
    """Dots are escaped too, or `..` would climb from an enrolment to its speaker."""
    return quote(text, safe="").replace(".", "%2E")
