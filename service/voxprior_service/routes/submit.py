"""Submitting work."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Form, Header, Request, Response
from starlette.concurrency import run_in_threadpool

from voxprior.errors import InvalidInput
from voxprior.options import SpeakerId
from voxprior_service import forms, problems
from voxprior_service.dependencies import StoreArg, Tenant, Wait, v1_router
from voxprior_service.submission import accept
from voxprior_store import views
from voxprior_store.errors import CANCELLED

router = v1_router("submit", 400, 409, 413, 415, 429, 500)
ANSWERS: dict[str, Any] = {
    "status_code": 202,
    "response_model": views.Job,
    "response_description": "Accepted, and not finished yet.",
    "responses": {200: {"model": views.Job, "description": "It succeeded within `wait`."}},
}
Multipart = Form(media_type="multipart/form-data")


@dataclass
class Submitter:
    request: Request
    store: StoreArg
    tenant: Tenant
    wait: Wait = 0
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None

    async def __call__(self, form: forms.JobForm, **fields: Any) -> Response:
        await self._refuse_strays(form)
        audio = form.audio if isinstance(form.audio, list) else [form.audio]
        job = await run_in_threadpool(
            accept,
            self.store,
            self.tenant,
            form.job_fields() | fields,
            audio,
            getattr(form, "noise", None),
            self.idempotency_key,
        )
        await self.request.close()  # frees the spooled files, before what may be a long wait
        job = await self.request.app.state.waiter.wait(job, self.wait)
        headers = {"Location": f"/v1/jobs/{job.id}"}
        if self.wait and job.finished and job.status != "succeeded":
            problem = (job.error or CANCELLED).model_copy(update={"job": job.id})
            return problems.respond(problem, headers)
        status = 200 if self.wait and job.finished else 202
        return Response(views.Job.of(job).model_dump_json(), status, headers, "application/json")

    async def _refuse_strays(self, form: forms.JobForm) -> None:
        """FastAPI would drop these without a word, and the job would not be what was asked for."""
        for name in set(self.request.query_params) - {"wait"}:
            raise InvalidInput("invalid_option", f"{name}: options go in the form, not the query.")
        sent = await self.request.form()
        for name in sent:
            if len(sent.getlist(name)) > 1 and not isinstance(getattr(form, name), list):
                raise InvalidInput("invalid_option", f"{name}: it may be given only once.")


Submit = Annotated[Submitter, Depends()]


@router.post("/enhance", **ANSWERS)
async def enhance(form: Annotated[forms.EnhanceForm, Multipart], submit: Submit) -> Response:
    """Remove the noise. The audio is then at the job's `links.audio`."""
    return await submit(form)


@router.post("/identify", **ANSWERS)
async def identify(form: Annotated[forms.IdentifyForm, Multipart], submit: Submit) -> Response:
    """Say which enrolled speakers talk, and when."""
    return await submit(form)


@router.post("/verify", **ANSWERS)
async def verify(form: Annotated[forms.VerifyForm, Multipart], submit: Submit) -> Response:
    """Check a claimed speaker. A match is no defence against replayed or cloned speech."""
    return await submit(form)


@router.post("/noise", **ANSWERS)
async def noise(form: Annotated[forms.NoiseForm, Multipart], submit: Submit) -> Response:
    """Measure the noise. Its PSD, frame by frame, is then at the job's `links.psd`."""
    return await submit(form)


@router.post("/activity", **ANSWERS)
async def activity(form: Annotated[forms.ActivityForm, Multipart], submit: Submit) -> Response:
    """Find where anybody talks."""
    return await submit(form)


@router.post("/speakers/{id}/enrolments", **ANSWERS)
async def enrol(
    id: SpeakerId, form: Annotated[forms.EnrolForm, Multipart], submit: Submit
) -> Response:
    """Create a speaker, or add recordings to one."""
    return await submit(form, speakers=[id])
