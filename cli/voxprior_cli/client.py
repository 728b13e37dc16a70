"""A typed client for the HTTP API.

    with Client() as client:
        client.enrol("ada", ["ada.wav"])
        job = client.enhance("noisy.m4a", identify=True)
        client.download(job.id, "audio", "clean.wav")

Keyword options are the API's form fields. A refusal, or a job that fails, raises `ServerError`.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, Generic, Self, TypeVar, cast
from urllib.parse import quote

import httpx

from voxprior import schemas
from voxprior.errors import VoxpriorError
from voxprior.jobs import kinds
from voxprior.jobs.activity import ActivityResult
from voxprior.jobs.enhance import EnhanceResult
from voxprior.jobs.identify import IdentifyResult
from voxprior.jobs.noise import NoiseResult
from voxprior.jobs.verify import VerifyResult
from voxprior.results import Result
from voxprior.schemas import CANCELLED, Problem
from voxprior_cli.files import replacing

File = str | os.PathLike[str]
ResultKind = TypeVar("ResultKind", bound=Result)
POLL_SECONDS = 1


class ServerError(VoxpriorError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.code, problem.detail)
        self.status, self.job = problem.status, problem.job


class Done(Generic[ResultKind]):
    """A job that succeeded."""

    def __init__(self, job: schemas.Job) -> None:
        self.id, self.job = job.id, job
        self.result = cast(ResultKind, job.result)


class Client:
    """`server` and `api_key` default to VOXPRIOR_SERVER and VOXPRIOR_API_KEY."""

    # For editors only: `__getattr__` gives them.
    enhance: Callable[..., Done[EnhanceResult]]
    identify: Callable[..., Done[IdentifyResult]]
    noise: Callable[..., Done[NoiseResult]]
    activity: Callable[..., Done[ActivityResult]]

    def __init__(
        self,
        server: str | None = None,
        api_key: str | None = None,
        progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        server = server or os.environ.get("VOXPRIOR_SERVER") or "http://127.0.0.1:8000"
        key = api_key or os.environ.get("VOXPRIOR_API_KEY")
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        self._http = httpx.Client(
            base_url=server, headers=headers, timeout=httpx.Timeout(330, connect=5)
        )
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def __getattr__(self, kind: str) -> Callable[..., Done[Any]]:
        """Every kind of job is a method: `client.noise(audio, **options)`."""
        if kind not in kinds.KINDS:
            raise AttributeError(f"'Client' object has no attribute {kind!r}")
        return partial(self.run, kind)

    def run(self, kind: str, audio: File, **options: Any) -> Done[Any]:
        return Done(self._run(f"/v1/{kinds.find(kind).name}", [audio], options))

    def verify(self, speaker: str, audio: File, **options: Any) -> Done[VerifyResult]:
        return self.run("verify", audio, speaker=speaker, **options)

    def enrol(
        self, speaker: str, audio: Sequence[File], **options: Any
    ) -> Done[schemas.EnrolResult]:
        return Done(self._run(f"{_speaker(speaker)}/enrolments", audio, options))

    def download(self, job_id: str, part: str, path: File) -> None:
        """`part` is `audio`, `psd`, `posteriors`, `plot` or `rttm`."""
        self._save(f"/v1/jobs/{job_id}/{part}", path)

    def speakers(self) -> Iterator[schemas.Speaker]:
        params = {"limit": "1000"}
        while True:
            page = schemas.Page[schemas.Speaker](**self._call("GET", "/v1/speakers", params=params))
            yield from page.items
            if not page.next:
                return
            params["after"] = page.next

    def delete_speaker(self, speaker: str, enrolment: str | None = None) -> None:
        """The whole speaker, or only one of their enrolments."""
        part = "" if enrolment is None else f"/enrolments/{_segment(enrolment)}"
        self._call("DELETE", _speaker(speaker) + part)

    def export_speaker(self, speaker: str, path: File) -> None:
        self._save(f"{_speaker(speaker)}/archive", path)

    def import_speaker(self, speaker: str, path: File, *, replace: bool = False) -> schemas.Speaker:
        url, body = f"{_speaker(speaker)}/archive", Path(path).read_bytes()
        return schemas.Speaker(**self._call("PUT", url, params={"replace": replace}, content=body))

    def _run(self, route: str, audio: Sequence[File], options: dict[str, Any]) -> schemas.Job:
        fields = {name: value for name, value in options.items() if value is not None}
        paths = [("audio", path) for path in audio]
        paths += [("noise", fields.pop("noise"))] if "noise" in fields else []
        wait = {"wait": POLL_SECONDS}
        with ExitStack() as stack:
            files = [(name, _upload(stack, Path(path))) for name, path in paths]
            job = schemas.Job(**self._call("POST", route, params=wait, data=fields, files=files))
        try:
            while job.status in ("queued", "running"):
                self._progress(job.progress)
                job = schemas.Job(**self._call("GET", f"/v1/jobs/{job.id}", params=wait))
        except KeyboardInterrupt:
            with suppress(ServerError):
                self._call("POST", f"/v1/jobs/{job.id}/cancel")
            raise
        if job.status != "succeeded":
            raise ServerError(job.error or CANCELLED)
        return job

    def _call(self, method: str, url: str, **request: Any) -> Any:
        with self._reply(method, url, **request) as reply:
            return reply.json() if reply.read() else None

    def _save(self, url: str, path: File) -> None:
        with self._reply("GET", url) as reply, replacing(Path(path)) as file:
            file.writelines(reply.iter_bytes())

    @contextmanager
    def _reply(self, method: str, url: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, url, **request) as reply:
                if reply.is_success:
                    yield reply
                elif "problem+json" in reply.headers.get("content-type", ""):
                    raise ServerError(Problem.model_validate_json(reply.read()))
                else:
                    reply.raise_for_status()
        except httpx.HTTPError as error:
            detail = f"No voxprior service answers at {self._http.base_url} ({error})."
            raise ServerError(Problem.new(503, "server_unreachable", detail)) from None


def _upload(stack: ExitStack, path: Path) -> tuple[str, IO[bytes]]:
    """A name on disk need not be UTF-8, and a form's must."""
    return os.fsencode(path.name).decode(errors="replace"), stack.enter_context(path.open("rb"))


def _speaker(id: str) -> str:
    return f"/v1/speakers/{_segment(id)}"


def _segment(text: str) -> str:
    """Dots are escaped too, or `..` would climb from an enrolment to its speaker."""
    return quote(text, safe="").replace(".", "%2E")
