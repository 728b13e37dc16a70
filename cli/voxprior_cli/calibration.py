"""Calibrating a speaker model from a folder of labelled speech."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voxprior.audio.decode import open_source
from voxprior.audio.recording import Recording
from voxprior.audio.resample import at_model_rate
from voxprior.errors import InvalidInput
from voxprior.files import refuse_overwrite, replacing
from voxprior.speakers.calibrating import calibrate
from voxprior.speakers.recogniser import load_embedder
from voxprior.speakers.takes import SESSION_SECONDS, Session, takes
from voxprior_cli import report
from voxprior_cli.inputs import files_in


def calibrate_folder(folder: Path, output: Path, model: str | None) -> None:
    paths = files_in(folder)
    refuse_overwrite([output], paths)
    embedder = load_embedder(model)
    calibration, error_rate = calibrate(embedder, list(takes(embedder, _sessions(folder, paths))))
    with replacing(output) as file:
        file.write(calibration.model_dump_json().encode())
    print(f"Wrote {output}. The equal error rate on these trials is {error_rate:.1%}.")


def _sessions(folder: Path, paths: list[Path]) -> Iterator[Session]:
    """A session is a file in a speaker's folder, or a folder of files in it."""
    with report.progress_bar("Listening") as progress:
        for done, path in enumerate(paths):
            progress(done / len(paths))
            speaker, *rest = path.relative_to(folder).parts
            try:
                if rest:
                    yield Session(speaker, rest[0], _opening(path))
            except InvalidInput as error:
                report.complain(f"left out. {error}", path)


def _opening(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        return at_model_rate(Recording(open_source(file)), 0, SESSION_SECONDS)
