"""Tells a job's webhook that it ended, signed as the Standard Webhooks convention says."""

import base64
import hmac
import json
import logging
import time

import httpx

from voxprior_store import views
from voxprior_store.records import Job
from voxprior_store.settings import Settings
from voxprior_store.store import Store

log = logging.getLogger("voxprior.webhooks")


def deliver_due(store: Store) -> None:
    while id := store.deliveries.take():
        job = store.jobs.find(id)
        # The operator may have struck the host off the list since the job was accepted.
        wanted = job and job.webhook and store.settings.allows_webhook(job.webhook)
        if not (job and wanted) or _post(job, store.settings):
            store.deliveries.done(id)
        else:
            store.deliveries.failed(id)


def _post(job: Job, settings: Settings) -> bool:
    data = views.job(job).model_dump(mode="json")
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
        with httpx.stream(
            "POST",
            str(job.webhook),
            content=body,
            headers=headers,
            timeout=10,
            follow_redirects=False,
        ) as reply:
            log.info("webhook answered", extra={"job": job.id, "status": reply.status_code})
            return reply.is_success
    except httpx.HTTPError as error:
        log.warning("webhook not delivered", extra={"job": job.id, "code": type(error).__name__})
        return False
