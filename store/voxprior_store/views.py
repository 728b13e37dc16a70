"""Records as clients see them, in responses and in webhooks."""

from voxprior import schemas
from voxprior_store import records


def speaker(record: records.Speaker) -> schemas.Speaker:
    return schemas.Speaker(**record.model_dump(), speech_seconds=record.speech_seconds)


def job(record: records.Job, prefix: str = "") -> schemas.Job:
    parts = {name.partition("/")[0] for name in record.outputs} - {"talkers"}
    parts |= {"rttm"} if "segments" in (record.result or {}) else set()
    path = f"{prefix}/v1/jobs/{record.id}"
    links = {"self": path} | {part: f"{path}/{part}" for part in sorted(parts)}
    clips = [name for name in record.outputs if name.startswith("talkers/")]
    links |= {name.removeprefix("talkers/"): f"{path}/{name}/audio" for name in clips}
    filename = record.audio[0].filename if record.audio else None
    return schemas.Job(**dict(record), links=links, filename=filename)
