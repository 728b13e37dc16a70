"""Tells a job's webhook that it ended, signed as the Standard Webhooks convention says."""

import asyncio
import base64
import hmac
import json
import logging
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx

from voxprior_store import views
from voxprior_store.records import Job
from voxprior_store.settings import Settings
from voxprior_store.store import Store

log = logging.getLogger("voxprior.webhooks")
CALL_SECONDS = 10  # for the whole call, however slowly the answer drips


def deliver_due(store: Store) -> None:
    while id := store.deliveries.take():
        job = store.jobs.shown(id)
        # The operator may have struck the host off the list since the job was accepted.
        wanted = job and job.webhook and store.settings.allows_webhook(job.webhook)
        pause = asyncio.run(_post(job, store.settings)) if job and wanted else None
        store.deliveries.done(id) if pause is None else store.deliveries.failed(id, pause)


async def _post(job: Job, settings: Settings) -> float | None:
    """Returns the least pause before another try, or None if there should be none."""
    data = views.job(job, settings.prefix).model_dump(mode="json")
    body = json.dumps({"type": f"job.{job.status}", "timestamp": data["finished_at"], "data": data})
    message_id, timestamp = f"msg_{job.id}", str(int(time.time()))
    signature = hmac.digest(
        settings.webhook_key, f"{message_id}.{timestamp}.{body}".encode(), "sha256"
    )
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        # Streamed, so that the reply's body is never read.
        async with (
            asyncio.timeout(CALL_SECONDS),
            httpx.AsyncClient(timeout=None, follow_redirects=False) as client,
            client.stream("POST", str(job.webhook), content=body, headers=headers) as reply,
        ):
            log.info("webhook answered", extra={"job": job.id, "status": reply.status_code})
            if reply.is_success or reply.status_code == HTTPStatus.GONE:
                return None
            return _seconds(reply.headers.get("retry-after", ""))
    except (httpx.HTTPError, TimeoutError) as error:
        log.warning("webhook not delivered", extra={"job": job.id, "code": type(error).__name__})
        return 0


def _seconds(retry_after: str) -> float:
    """It is a number of seconds, or a date."""
    with suppress(ValueError):
        if retry_after.isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
