import shutil

import kaldi_native_fbank
import numpy as np
import pytest

import voxprior
from tests.audio import clip
from voxprior import models
from voxprior.speakers.calibration import Calibration
from voxprior.speakers.onnx_embedder import TOOLKITS, kaldi_filter_banks


def version_of_copy(folder):
    return models.Bundle(folder, *(path.name for path in models.VOICEPRINT.files)).version


def test_a_bundles_version_comes_from_its_own_files_alone(tmp_path):
    folder = shutil.copytree(models.FOLDER, tmp_path / "models") / "voiceprint"
    (folder.parent / "another.onnx").write_bytes(b"new")
    (folder.parent / "prior" / "network.onnx").write_bytes(b"retrained")
    assert version_of_copy(folder) == models.VOICEPRINT.version
    for path in models.VOICEPRINT.files:
        (folder / path.name).write_bytes(b"changed")
        assert version_of_copy(folder) != models.VOICEPRINT.version
        shutil.copy(path, folder)


def test_a_result_names_the_models_that_made_it_and_no_others(voices, tmp_path):
    def made_by(call, *arguments, **options):
        return set(call(clip("noisy"), 16000, *arguments, **options).model_version.split("+"))

    prior, classic = models.PRIOR.version, models.CLASSIC.version
    assert made_by(voxprior.enhance) == {prior}
    assert made_by(voxprior.enhance, method="codebook") == {classic}
    assert made_by(voxprior.identify, voices, method="mfcc") == {prior, classic}
    shipped = made_by(voxprior.verify, voices["john"])
    assert shipped > {prior, models.VOICEPRINT.version}
    assert made_by(voxprior.enhance, speakers=voices) == shipped

    calibration = Calibration.load(models.VOICEPRINT.folder / "calibration.json")
    (path := tmp_path / "c.json").write_text(
        calibration.model_copy(update={"threshold": 9}).model_dump_json()
    )
    own = voxprior.load_recogniser(calibration=path)
    assert len(made_by(voxprior.verify, voices["john"], recogniser=own) - shipped) == 1


@pytest.mark.parametrize("toolkit", ["wespeaker", "3d-speaker"])
def test_filter_banks_are_kaldis_as_each_toolkit_sets_them(toolkit):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    options.frame_opts.window_type = "hamming" if toolkit == "wespeaker" else "povey"
    # Its end is so quiet that the scale decides which bands reach Kaldi's floor.
    samples = clip("noisy")[:32000] * np.geomspace(1, 1e-4, 32000, dtype=np.float32)
    kaldi = kaldi_native_fbank.OnlineFbank(options)
    kaldi.accept_waveform(16000, (samples * (32768 if toolkit == "wespeaker" else 1)).tolist())
    expected = [kaldi.get_frame(index) for index in range(kaldi.num_frames_ready)]
    found = kaldi_filter_banks(samples, *TOOLKITS[toolkit])
    np.testing.assert_allclose(found, expected, atol=2e-3)
