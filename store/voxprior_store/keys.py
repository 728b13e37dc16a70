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


def voices(tenant: str) -> str:
    """A hash from speaker/enrolment to the models derived from that enrolment."""
    return f"vp:voices:{tenant}"


def voiceprints(tenant: str) -> str:
    """The same fields, with only the little that is needed to search all speakers."""
    return f"vp:voiceprints:{tenant}"


def revision(tenant: str) -> str:
    return f"vp:revision:{tenant}"
