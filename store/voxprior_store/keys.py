"""The name of every key. Tenants and speaker ids cannot hold `:` or `/`, so names never collide."""

import hashlib

FORMAT = "vp:format"
MIGRATING = "vp:migrating"
FILE_STORE = "vp:store"  # the folder that holds this Redis's files, and the mark in it
FILES = "vp:files"  # by when each is to be deleted
FILE_SIZES = "vp:files:sizes"
FILE_TOTALS = "vp:files:totals"
QUEUE = "vp:queue"  # Celery's list of messages
TURNS = "vp:lines"  # by when each was last served
ACTIVE = "vp:active"  # unfinished jobs, by when their lease runs out
ENDED = "vp:ended"  # tenant:job, by expiry
LONG_RUNNING = "vp:long:running"
SLOTS = "vp:slots"  # warm worker processes, by when their heartbeat runs out
WEBHOOKS = "vp:webhooks"  # jobs, by when their next delivery is due
WEBHOOK_TRIES = "vp:webhooks:tries"
METRICS = "vp:metrics"
TENANTS = "vp:tenants"  # those who have ever had speakers
VERSIONS = "vp:versions"  # of the models that have derived parts, by when a worker last had them
ENDINGS = "vp:endings"  # the channel on which the ids of finished jobs are announced


def turn(name: str) -> str:
    return f"vp:turn:{name}"


def line(tenant: str, *, long: bool) -> str:
    return f"vp:line:{'long' if long else 'short'}:{tenant}"


def job(id: str) -> str:
    return f"vp:job:{id}"


def jobs(tenant: str, status: str | None = None, kind: str | None = None) -> str:
    return f"vp:jobs:{tenant}:{status or ''}:{kind or ''}".rstrip(":")


def referenced(tenant: str, reference: str) -> str:
    return f"vp:referenced:{tenant}:{hashlib.sha256(reference.encode()).hexdigest()[:32]}"


def sourced(tenant: str, job: str) -> str:
    """The jobs whose audio came from this one."""
    return f"vp:sourced:{tenant}:{job}"


def enrolling(tenant: str, speaker: str) -> str:
    """The jobs that enrol one speaker."""
    return f"vp:enrolling:{tenant}:{speaker}"


def idempotency(tenant: str, digest: str) -> str:
    return f"vp:idempotency:{tenant}:{digest}"


def speaker(tenant: str, id: str) -> str:
    return f"vp:speaker:{tenant}:{id}"


def speakers(tenant: str) -> str:
    return f"vp:speakers:{tenant}"


def enrolments(tenant: str) -> str:
    """A hash with a field `speaker/enrolment` for each, and no values."""
    return f"vp:voiceprints:{tenant}"


def parts(tenant: str, version: str) -> str:
    """From those fields to what one model derived."""
    return f"vp:parts:{tenant}:{version}"


def aliases(tenant: str) -> str:
    return f"vp:aliases:{tenant}"


def revision(tenant: str) -> str:
    return f"vp:revision:{tenant}"
