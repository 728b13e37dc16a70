"""When anybody is talking."""

from voxprior.audio.recording import Recording
from voxprior.enhancement import methods
from voxprior.jobs.scan import Scan
from voxprior.jobs.sink import Sink
from voxprior.options import ActivityOptions
from voxprior.results import ActivityResult


def detect_speech(recording: Recording, options: ActivityOptions, sink: Sink) -> ActivityResult:
    scan = Scan(recording, sink)
    for step in scan:
        if options.method == "joint":
            scan.note(step, step.each(methods.joint, methods.speaker_library()))
        else:
            scan.note(step, step.each(methods.learned))
    segments = scan.timeline.segments(options)
    return ActivityResult(
        **scan.finish(["silence", "speech"]),
        method=options.method,
        segments=segments,
        speech_seconds=round(sum(segment.end - segment.start for segment in segments), 3),
    )
