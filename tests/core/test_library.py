"""What Python callers may pass, and what they get back."""

import inspect
import io
import json
import shutil

import numpy as np
import pytest
import soundfile

import voxprior
from tests.audio import EXAMPLES, clip, clip_bytes, film, metered, played
from voxprior import models
from voxprior.jobs.kinds import KINDS
from voxprior.options import EnrolOptions

NOISY = EXAMPLES / "noisy.flac"
CALLS = {"noise": "estimate_noise", "activity": "detect_speech"}
OPTIONS = {CALLS.get(name, name): kind.options for name, kind in KINDS.items()}
OPTIONS |= {"enhance_file": KINDS["enhance"].options, "enrol": EnrolOptions}


@pytest.mark.parametrize("name", OPTIONS)
def test_every_option_is_a_documented_keyword_with_the_same_default(name):
    call = getattr(voxprior, name)
    keywords = inspect.signature(call).parameters
    told = call.__doc__ + voxprior.library.__doc__ + voxprior.enhance.__doc__ * ("enhance" in name)
    for option, field in OPTIONS[name].model_fields.items():
        assert (keywords[option].default, f" {option}: " in told) == (field.default, True), option


def test_paths_and_files_give_what_arrays_do(voices):
    expected = voxprior.enhance(clip("noisy"), 16000).audio
    for source in (NOISY, str(NOISY), io.BytesIO(clip_bytes("noisy"))):
        np.testing.assert_allclose(voxprior.enhance(source).audio, expected, atol=1e-4)
    john = voxprior.enrol(EXAMPLES / "john-enrol.opus")
    assert voxprior.verify(NOISY, john).decision == "accepted"
    assert voxprior.identify(NOISY, voices).speaker == "john"
    assert voxprior.estimate_noise(NOISY, noise=NOISY).level_dbfs < 0
    with pytest.raises(voxprior.InvalidInput, match="need their rate"):
        voxprior.enhance(clip("noisy"))


def test_wide_integers_and_lists_keep_their_level():
    values = np.rint(clip("noisy") * 32767).astype(np.int16)
    expected, wide = voxprior.enhance(values, 16000).audio, values.astype(np.int64)
    for samples in (
        values.astype(np.int32),
        wide,
        values.tolist(),
        wide.astype("i4") << 16,
        wide << 16,
    ):
        np.testing.assert_allclose(voxprior.enhance(samples, 16000).audio, expected, atol=1e-5)
    for samples in (wide * 201, wide << 40):
        with pytest.raises(voxprior.InvalidInput, match="neither 16-bit nor 32-bit"):
            voxprior.enhance(samples, 16000)


def test_results_save_themselves(tmp_path):
    source = shutil.copy(NOISY, tmp_path)
    result = voxprior.enhance(source, loudness=-14)
    for name in ("a.wav", "a.mp3", "a.json", "a.csv", "a.rttm"):
        result.save(tmp_path / name)
    np.testing.assert_allclose(soundfile.read(tmp_path / "a.wav")[0], result.audio, atol=1e-4)
    loudness, peak = metered((tmp_path / "a.mp3").read_bytes())
    assert (loudness, peak <= -1) == (pytest.approx(-14, abs=0.5), True)
    assert json.loads((tmp_path / "a.json").read_text())["snr_db"] == result.snr_db
    assert (tmp_path / "a.rttm").read_text().startswith("SPEAKER noisy ")
    assert '"noisy.flac",16000' in (tmp_path / "a.csv").read_text()
    with pytest.raises(voxprior.InvalidInput, match="never overwritten"):
        result.save(source)
    with pytest.raises(voxprior.InvalidInput, match="must end in"):
        voxprior.estimate_noise(NOISY).save(tmp_path / "a.rttm")


def test_a_saved_video_keeps_its_picture(tmp_path):
    (tmp_path / "in.mp4").write_bytes(film("mp4", [(1, clip("noisy", 48000))]))
    result = voxprior.enhance(tmp_path / "in.mp4")
    assert result.save(tmp_path / "out.mkv").format == "mkv"
    assert len(played((tmp_path / "out.mkv").read_bytes())[0]) == pytest.approx(
        len(result.audio), 0.01
    )
    assert b"V_MPEG4" in (tmp_path / "out.mkv").read_bytes()


def test_the_calibration_setting_is_followed(tmp_path, monkeypatch, voices):
    fitted = json.loads((models.VOICEPRINT.folder / "calibration.json").read_text())
    (path := tmp_path / "strict.json").write_text(json.dumps(fitted | {"threshold": 99}))
    monkeypatch.setenv("VOXPRIOR_SPEAKER_CALIBRATION", str(path))
    result = voxprior.verify(NOISY, voices["john"])
    assert (result.threshold, result.decision) == (99, "rejected")
