"""The name of every key. Tenants and speaker ids cannot hold `:` or `/`, so names never collide."""

FORMAT = "vp:format"
QUEUE = "vp:queue"  # Celery's list of messages
ACTIVE = "vp:active"  # unfinished jobs, by when the sweeper should next look at them
ENDED = "vp:ended"  # tenant:job, by expiry
LONG_RUNNING = "vp:long:running"
LONG_WAITING = "vp:long:waiting"
SLOTS = "vp:slots"  # warm worker processes, by when their heartbeat runs out
WEBHOOKS = "vp:webhooks"  # jobs, by when their next delivery is due
WEBHOOK_TRIES = "vp:webhooks:tries"
METRICS = "vp:metrics"
TENANTS = "vp:tenants"  # those who have ever had speakers
VERSIONS = "vp:versions"  # of the models that have derived parts, by when a worker last had them
ENDINGS = "vp:endings"  # the channel on which the ids of finished jobs are announced


def turn(name: str) -> str:
    return f"vp:turn:{name}"


def blob(id: str) -> str:
    return f"vp:blob:{id}"


def job(id: str) -> str:
    return f"vp:job:{id}"


def jobs(tenant: str) -> str:
    return f"vp:jobs:{tenant}"


def idempotency(tenant: str, digest: str) -> str:
    return f"vp:idempotency:{tenant}:{digest}"


def speaker(tenant: str, id: str) -> str:
    return f"vp:speaker:{tenant}:{id}"


def speakers(tenant: str) -> str:
    return f"vp:speakers:{tenant}"


def enrolments(tenant: str) -> str:
    """A hash with a field `speaker/enrolment` for each. Only release 0.1 reads its values."""
    return f"vp:voiceprints:{tenant}"


def parts(tenant: str, version: str) -> str:
    """From those fields to what one model derived."""
    return f"vp:parts:{tenant}:{version}"


def first_release_voices(tenant: str) -> str:
    return f"vp:voices:{tenant}"


def revision(tenant: str) -> str:
    return f"vp:revision:{tenant}"
