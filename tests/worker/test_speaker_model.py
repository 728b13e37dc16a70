"""An operator's own embedding model, here a tiny one that measures how each band varies."""

import json

import numpy as np
import onnx
import pytest
import soundfile
import soxr

import voxprior
from benchmarks.channels import telephone
from benchmarks.harness import Service, free_port
from tests.audio import ROOT, clip, clip_bytes
from voxprior import VoxpriorError, models
from voxprior.speakers.recogniser import load_embedder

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


@pytest.mark.parametrize("calibration", ["", models.VOICEPRINT.folder / "calibration.json"])
def test_a_model_without_its_own_calibration_refuses_to_start(tmp_path, calibration):
    settings = {
        "speaker_model": write_model(tmp_path / "m.onnx"),
        "speaker_calibration": calibration,
    }
    with (
        pytest.raises(RuntimeError, match="no calibration of its own"),
        Service(tmp_path, **settings),
    ):
        pass


def test_switching_models_rederives_speakers(tmp_path, command, labelled):
    model, calibration = write_model(tmp_path / "tiny.onnx"), tmp_path / "calibration.json"
    with Service(tmp_path) as service:
        for name in ("john", "cori"):
            service.api.run(f"speakers/{name}/enrolments", clip_bytes(f"{name}-enrol"))

    done = command("calibrate", labelled, "-o", calibration, "--model", model)
    assert done.returncode == 0, done.stderr
    with Service(tmp_path, speaker_model=model, speaker_calibration=calibration) as service:
        for name in ("john", "cori"):
            result = service.api.run("identify", clip_bytes(f"{name}-enrol"))["result"]
            assert result["speaker"] == name
            assert np.isfinite(result["candidates"][0]["score"])
            assert models.digest(model) in result["model_version"]


def test_a_first_release_calibration_of_an_operators_model_is_safe_on_the_telephone(tmp_path):
    model = write_model(tmp_path / "tiny.onnx")
    recogniser = voxprior.load_recogniser(model, ROOT / "tests/fixtures/calibration-0.1.json")
    wide = voxprior.enrol([clip("cori-enrol")], 16000, recogniser=recogniser)
    called = voxprior.enrol([telephone(clip("cori-enrol"))[0]], 8000, recogniser=recogniser)
    for voice in (wide, called):
        found = [
            voxprior.verify(*telephone(clip(f"{name}-line")), voice, recogniser=recogniser)
            for name in ("cori", "ljspeech", "john")
        ]
        assert [result.decision for result in found] == ["accepted", "rejected", "rejected"]

    saved = voxprior.Voice.from_bytes((ROOT / "tests/fixtures/voice-0.1-tiny.npz").read_bytes())
    old, new = (
        voxprior.verify(clip("cori-line"), 16000, v, recogniser=recogniser) for v in (saved, wide)
    )
    assert old.decision == new.decision
    assert old.score == pytest.approx(new.score, abs=0.5)  # 0.1's prior chose the frames of `old`
    with pytest.raises(voxprior.InvalidInput, match="Enrol it again"):
        voxprior.verify(*telephone(clip("cori-line")), saved, recogniser=recogniser)


def test_a_first_release_calibration_of_the_built_in_model_gives_way_to_the_new_one(
    tmp_path, caplog
):
    fitted = json.loads((ROOT / "tests/fixtures/calibration-0.1.json").read_text())
    (path := tmp_path / "old.json").write_text(json.dumps(fitted | {"model": "e2846736dcfa"}))
    assert voxprior.load_recogniser(calibration=path) is voxprior.load_recogniser()
    assert "voxprior calibrate" in caplog.text


def test_calibration_needs_several_sessions(tmp_path, command, labelled):
    for path in labelled.rglob("line.wav"):
        path.unlink()
    done = command("calibrate", labelled, "-o", tmp_path / "out.json")
    assert (done.returncode, "two or more sessions" in done.stderr) == (1, True)


def test_a_model_of_another_kind_is_refused(tmp_path):
    with pytest.raises(VoxpriorError, match=r"must take \(1, frames, 80\)"):
        load_embedder(write_model(tmp_path / "other.onnx", bands=40))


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


def test_a_hub_that_cannot_be_reached_gives_a_message(tmp_path, command, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    done = command("calibrate", tmp_path, "-o", tmp_path / "out.json", "--model", "someone/tiny")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "no model on Hugging Face" in done.stderr
