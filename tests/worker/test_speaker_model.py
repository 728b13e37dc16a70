"""An operator's own embedding model, here a tiny one that measures how each band varies."""

import numpy as np
import onnx
import pytest
import soundfile
import soxr

from benchmarks.harness import Service, until
from tests.audio import clip, clip_bytes
from voxprior import VoxpriorError, models
from voxprior.speakers.onnx_embedder import load_recogniser
from voxprior_store import keys

MODEL = """<ir_version: 8, opset_import: ["": 13]>
spread (float[batch, frames, {bands}] feats) => (float[batch, {bands}] embs) {{
    sizes = Abs(feats)
    embs = ReduceMean<axes = [1], keepdims = 0>(sizes)
}}"""


def write_model(path, bands=80):
    onnx.save(onnx.parser.parse_model(MODEL.format(bands=bands)), path)
    return path


@pytest.fixture
def labelled(tmp_path):
    """Six speakers: three voices, each at two speeds."""
    for name in ("john", "cori", "ljspeech"):
        for rate in (16000, 20000):
            (folder := tmp_path / "labelled" / f"{name}-{rate}").mkdir(parents=True)
            for session in ("enrol", "line"):
                soundfile.write(
                    folder / f"{session}.wav",
                    soxr.resample(clip(f"{name}-{session}"), rate, 16000),
                    16000,
                )
    return tmp_path / "labelled"


def test_switching_models_rederives_speakers_and_needs_a_calibration(tmp_path, command, labelled):
    model, calibration = write_model(tmp_path / "tiny.onnx"), tmp_path / "calibration.json"
    with Service(tmp_path) as service:
        service.api.run("speakers/john/enrolments", clip_bytes("john-enrol"))

    foreign = models.FOLDER / "calibration.json"
    with Service(tmp_path, speaker_model=model, speaker_calibration=foreign) as service:
        tag = models.digest(model).encode()
        until(lambda: tag in service.redis().hvals(keys.voiceprints("default"))[0])
        service.api.run("speakers/cori/enrolments", clip_bytes("cori-enrol"))
        for route, options in [("identify", {}), ("verify", {"speaker": "john", "threshold": 0})]:
            assert (
                service.api.submit(route, clip_bytes("john-line"), **options).json()["code"]
                == "uncalibrated_model"
            )

    done = command("calibrate", labelled, "-o", calibration, "--model", model)
    assert done.returncode == 0, done.stderr
    with Service(tmp_path, speaker_model=model, speaker_calibration=calibration) as service:
        for name in ("john", "cori"):
            result = service.api.run("identify", clip_bytes(f"{name}-enrol"))["result"]
            assert result["speaker"] == name
            assert np.isfinite(result["candidates"][0]["score"])


def test_calibration_needs_several_sessions(tmp_path, command, labelled):
    for path in labelled.rglob("line.wav"):
        path.unlink()
    done = command("calibrate", labelled, "-o", tmp_path / "out.json")
    assert (done.returncode, "two or more sessions" in done.stderr) == (1, True)


def test_a_model_of_another_kind_is_refused(tmp_path):
    with pytest.raises(VoxpriorError, match=r"must take \(1, frames, 80\)"):
        load_recogniser(str(write_model(tmp_path / "other.onnx", bands=40)))


def test_a_hugging_face_id_is_read_from_the_hubs_cache(tmp_path, command, labelled, monkeypatch):
    repository, commit = tmp_path / "hub" / "models--someone--tiny", "0" * 40
    (repository / "snapshots" / commit).mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    model = write_model(repository / "snapshots" / commit / "tiny.onnx")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = command("calibrate", labelled, "-o", tmp_path / "out.json", speaker_model="someone/tiny")
    assert done.returncode == 0, done.stderr
    assert models.digest(model) in (tmp_path / "out.json").read_text()
