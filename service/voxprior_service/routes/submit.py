"""Submitting work."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Form, Header, Request, Response
from starlette.concurrency import run_in_threadpool

from voxprior import schemas
from voxprior.errors import InvalidInput
from voxprior.jobs.kinds import KINDS, Kind
from voxprior.options import EnrolOptions, SpeakerId
from voxprior.schemas import CANCELLED
from voxprior_service import forms, problems
from voxprior_service.dependencies import StoreArg, Tenant, Wait, v1_router
from voxprior_service.submission import accept
from voxprior_store import views

router = v1_router("submit", 400, 408, 409, 413, 415, 429, 500)
ANSWERS: dict[str, Any] = {
    "status_code": 202,
    "response_model": schemas.Job,
    "response_description": "Accepted, and not finished yet.",
    "responses": {200: {"model": schemas.Job, "description": "It succeeded within `wait`."}},
}
Multipart = Form(media_type="multipart/form-data")


@dataclass
class Submitter:
    request: Request
    store: StoreArg
    tenant: Tenant
    wait: Wait = 0
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None

    async def __call__(self, form: forms.UploadForm, fields: dict[str, Any]) -> Response:
        await self._refuse_strays(form)
        job = await run_in_threadpool(
            accept,
            self.store,
            self.tenant,
            fields,
            form.uploads,
            form.samples,
            self.idempotency_key,
        )
        await self.request.close()  # frees the spooled files, before what may be a long wait
        job = await self.request.app.state.waiter.wait(job, self.wait)
        view = views.job(job, self.store.settings.prefix)
        headers = {"Location": view.links["self"]}
        if self.wait and job.finished and job.status != "succeeded":
            problem = (job.error or CANCELLED).model_copy(update={"job": job.id})
            return problems.respond(problem, headers)
        status = 200 if self.wait and job.finished else 202
        return Response(view.model_dump_json(), status, headers, "application/json")

    async def _refuse_strays(self, form: forms.UploadForm) -> None:
        """FastAPI would drop these without a word, and the job would not be what was asked for."""
        sent = await self.request.form()
        for name in sent:
            if len(sent.getlist(name)) > 1 and not isinstance(getattr(form, name), list):
                raise InvalidInput("invalid_option", f"{name}: it may be given only once.")


Submit = Annotated[Submitter, Depends()]


def _add_route(kind: Kind) -> None:
    async def route(form: Any, submit: Submit) -> Response:
        fields = form.job_fields(kind.name, kind.options)
        fields |= {"speakers": form.speaker_ids()} if kind.speakers.model_fields else {}
        if kind.makes_audio:
            form.check_keeping(form.keep, form.keep_sample)
            fields |= {"keep": form.keep} if form.keep else {}
            fields |= {"audio_format": form.format, "bitrate": form.bitrate}
            fields |= {"preview": True} if form.preview else {}
        return await submit(form, fields)

    route.__annotations__["form"] = Annotated[forms.form_of(kind), Multipart]
    router.post(f"/{kind.name}", name=kind.name, description=kind.help, **ANSWERS)(route)


for _kind in KINDS.values():
    _add_route(_kind)


@router.post("/recordings", **ANSWERS)
async def keep_recording(form: Annotated[forms.UploadForm, Multipart], submit: Submit) -> Response:
    """Upload once. Other jobs then name this job's id as their `recording`."""
    return await submit(form, form.job_fields("recording") | {"preview": True})


@router.post("/speakers/{id}/enrolments", **ANSWERS)
async def enrol(
    id: SpeakerId, form: Annotated[forms.EnrolForm, Multipart], submit: Submit
) -> Response:
    """Create a speaker, or add to one: from recordings, or from a talker whom a job found."""
    fields = form.job_fields("enrol", EnrolOptions) | {"speaker_name": form.name, "speakers": [id]}
    fields |= {"source": form.job, "talker": form.talker} if form.job else {}
    fields |= {"new_speaker": True} if form.new else {}
    return await submit(form, fields)
