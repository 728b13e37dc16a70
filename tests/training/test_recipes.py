"""A few steps of each recipe, on a corpus made from the examples."""

import numpy as np
import pytest
import soundfile
import soxr
import torch
from torch import nn

from benchmarks.metrics import si_sdr
from tests.audio import clip, hiss
from training import (
    corpus,
    gather,
    loop,
    train_classic,
    train_live,
    train_prior,
    train_separator,
    train_voiceprint,
    vocoder,
    voiceprint_bundle,
)
from training.live_network import LiveNetwork
from training.prior_network import PriorNetwork
from training.rooms import Rooms
from training.separator import Separator
from training.speaker_network import SpeakerNetwork
from voxprior import models
from voxprior.audio import degrade
from voxprior.dsp.spectra import Spectra
from voxprior.enhancement.learned import learned
from voxprior.prior.features import Past, describe
from voxprior.speakers import features
from voxprior.speakers.calibration import Calibration
from voxprior.speakers.recogniser import Recogniser
from voxprior.speakers.shipped_embedder import ShippedEmbedder

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning", "ignore::UserWarning"
)


@pytest.fixture(autouse=True)
def denormals_return():
    """Training flushes them to zero for the whole process, and Hypothesis needs them."""
    yield
    torch.set_flush_denormal(False)


class RandomTeacher(nn.Module):
    def __init__(self):
        super().__init__()
        self.frames = nn.Sequential(nn.Conv1d(80, 32, 15), nn.ReLU(), nn.Conv1d(32, 800, 1))
        self.head = nn.Sequential(nn.Linear(1600, 64), nn.ReLU(), nn.Linear(64, 512))

    def forward(self, feats):
        states = self.frames(feats.transpose(1, 2)).relu()
        return self.head(torch.cat([states.mean(dim=2), states.std(dim=2)], dim=1))


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, 16000)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    held_out = next(name for name in map(str, range(99)) if corpus.is_held_out(name))
    for name in ("john", "cori", "ljspeech"):
        for folder in (name, held_out):
            write(root / "speech" / folder / f"{name}.wav", clip(f"{name}-enrol"))
        for part, rate in [("train", 16000), ("held-out", 14000), ("held-out", 19000)]:
            for session in ("enrol", "line"):
                samples = soxr.resample(clip(f"{name}-{session}")[:96000], rate, 16000)
                write(root / "voices" / part / f"a-{name}{rate}" / f"{session}.wav", samples)
        write(root / "voices" / "train" / f"a-{name}16000" / "long.wav", clip(f"{name}-enrol"))
    noises = (f"{number}.wav" for number in range(99))
    for seed, name in enumerate(
        ["a.wav", "b.wav", "c.wav", next(filter(corpus.is_held_out, noises))]
    ):
        write(root / "noise" / name, np.convolve(hiss(32000, 0.05, seed), np.ones(seed + 1)))
    torch.manual_seed(0)
    loop.export(RandomTeacher(), {"feats": (1, None, 80)}, root / "teacher.onnx")
    return root


def arguments(data, folder, **more):
    named = {name: data / name for name in ("speech", "noise", "cache")} | {"bundle": folder}
    return [f"--{name.replace('_', '-')}={value}" for name, value in (named | more).items()]


def check_loss_and_resume(recipe, words, folder, monkeypatch):
    """Seven steps, stopped after four and resumed, end with the weights of seven in one go."""
    fit, found = loop.fit, {}

    def fit_twice(build, draw, loss, run):
        def stops(rng, done):
            if done > 0.7:
                raise KeyboardInterrupt
            return draw(rng, done)

        with pytest.raises(KeyboardInterrupt):
            fit(build, stops, loss, run)
        assert torch.load(run.checkpoint)["step"] == 4
        resumed = fit(build, draw, loss, run)
        run.checkpoint.unlink()
        torch.testing.assert_close(resumed.state_dict(), fit(build, draw, loss, run).state_dict())

        run.checkpoint.unlink()
        batch, run.steps, history = draw(np.random.default_rng(0), 0), 30, []

        def noted(model, batch, _):
            history.append(sum((terms := loss(model, batch, 0)).values()).item())
            return terms

        fit(build, lambda *_: batch, noted, run)
        assert history[-1] < history[0] - 0.2 * abs(history[0])
        found["model"] = resumed
        return resumed

    monkeypatch.setattr(recipe, "fit", fit_twice)
    monkeypatch.setattr(loop, "SAVE_EVERY", 4)
    monkeypatch.setattr(loop, "WARM_UP_STEPS", 1)
    recipe.main([*words, "--steps=7", f"--checkpoint={folder / 'run.pt'}"])
    return found["model"]


def test_the_prior(data, tmp_path, monkeypatch):
    model = check_loss_and_resume(
        train_prior, arguments(data, tmp_path, batch=2), tmp_path, monkeypatch
    )
    PriorNetwork().load_state_dict(torch.load(tmp_path / "run.weights"))
    levels, phases, _ = (x[None] for x in describe(Spectra(clip("noisy")).wideband[:50]))
    bundle = models.Bundle(tmp_path, "network.onnx", "room.onnx")
    *found, states = bundle.run(levels=levels, phases=phases)
    found += bundle.run("room", levels=levels, phases=phases, states=states)
    *expected, states = model.trunk(*(seen := [torch.from_numpy(x) for x in (levels, phases)]))
    for exported, own in zip(found, [*expected, *model.room(*seen, states)], strict=True):
        np.testing.assert_allclose(exported, own.detach(), atol=1e-4)


def test_the_separator(data, tmp_path):
    train_separator.main(arguments(data, tmp_path, batch=2, steps=2, checkpoint=tmp_path / "run"))
    (model := Separator()).load_state_dict(torch.load(tmp_path / "run.weights"))
    levels, phases, _ = (x[None] for x in describe(Spectra(clip("noisy")).wideband[:50]))
    bundle = models.Bundle(tmp_path, "network.onnx", "voices.onnx")
    both, states = bundle.run(levels=levels, phases=phases)
    found = [both, *bundle.run("voices", levels=levels, phases=phases, states=states)]
    both, states = model.overlap(*(seen := [torch.from_numpy(x) for x in (levels, phases)]))
    for exported, own in zip(found, [both, *model.voices(*seen, states)], strict=True):
        np.testing.assert_allclose(exported, own.detach(), rtol=1e-4, atol=1e-4)


def test_the_causal_prior_gives_frame_by_frame_what_it_learns_on_whole_clips(data, tmp_path):
    train_live.main(arguments(data, tmp_path, batch=2, steps=2, checkpoint=tmp_path / "run"))
    (model := LiveNetwork()).load_state_dict(torch.load(tmp_path / "run.weights"))
    levels, phases, _ = (x[None] for x in Past().describe(Spectra(clip("noisy")).wideband[:30]))
    expected, *_ = model(torch.from_numpy(levels), torch.from_numpy(phases), *model.blank(1))
    bundle, memories = models.Bundle(tmp_path), [memory.numpy() for memory in model.blank(1)]
    for n in range(30):
        named = {f"memory{number}": memory for number, memory in enumerate(memories)}
        outputs = bundle.run(levels=levels[:, [n]], phases=phases[:, [n]], **named)
        np.testing.assert_allclose(outputs[0], expected[:, [n]].detach(), atol=1e-4)
        memories = outputs[5:]


@pytest.mark.parametrize("seed", range(5))
def test_a_room_and_its_dry_form_share_their_direct_sound(seed):
    rng = np.random.default_rng(seed)
    late = np.pad(degrade.diffuse_room(rng), (rng.integers(300), 0))
    wet, dry = np.fft.irfft(Rooms(rng, [late]).draw(rng, 32000))
    assert (np.abs(dry).argmax(), dry[0]) == (0, pytest.approx(wet[0], rel=1e-3))
    assert np.linalg.norm(dry[1600:-100]) < 0.002 * np.linalg.norm(wet[1600:-100])


@pytest.mark.parametrize("hertz", [110, 437, 1000])
def test_the_vocoder_sings_the_pitch_that_it_is_given(hertz):
    flat, pitch = np.zeros((126, 257)), np.full(126, float(hertz))
    sung = vocoder.render(np.random.default_rng(0), flat, pitch, np.zeros(1))
    powers = np.abs(np.fft.rfft(sung[8000:24000])) ** 2
    assert powers[::hertz].sum() > 0.99 * powers.sum()
    assert sung.std() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("codec", ["libmp3lame", "aac", "libopus"])
def test_a_codec_leaves_speech_in_its_place(codec):
    speech = clip("john-line")
    assert 8 < si_sdr(speech, degrade.compressed(speech, 16000, codec, 32000)) < 40


def test_the_voiceprint(data, tmp_path, monkeypatch):
    more = {"voices": data / "voices", "teacher": data / "teacher.onnx", "noises": 4}
    more["meetings"] = 3
    words = arguments(data, tmp_path, batch_frames=1024, **more)
    monkeypatch.setattr("training.voiceprint_bundle._projection", lambda _: (0, np.eye(512)))
    model = check_loss_and_resume(train_voiceprint, words, tmp_path, monkeypatch)
    SpeakerNetwork().load_state_dict(torch.load(tmp_path / "run.weights"))

    embedder = ShippedEmbedder(models.Bundle(tmp_path, "network.onnx", "arrays.npz"))
    assert Recogniser(embedder, Calibration.load(tmp_path / "calibration.json")).threshold >= 0
    found = learned(Spectra(clip("noisy")))
    heard = features.blend(found.speech, found.noisy.wideband)[found.talking]
    (expected,), _ = model(torch.from_numpy(features.log_mels(heard))[None])
    (embedding,) = embedder.read(found, narrow=False)([found.talking])
    np.testing.assert_allclose(embedding, (expected / expected.norm()).detach(), atol=2e-3)


def test_the_projection_plays_down_what_varies_within_a_speaker():
    rng = np.random.default_rng(0)
    within = np.r_[np.full(8, 3.0), np.full(192, 0.1)]
    speakers = [rng.normal(size=200) + within * rng.normal(size=(3, 2, 200)) for _ in range(400)]
    gains = np.linalg.norm(voiceprint_bundle._projection(speakers)[1], axis=1)
    assert gains[:8].max() < 0.3 * gains[8:].min()


def test_the_classic_models(data, tmp_path):
    train_classic.main(arguments(data, tmp_path))
    made = models.Bundle(tmp_path, "arrays.npz").arrays
    assert {k: v.shape for k, v in made.items()} == {
        k: v.shape for k, v in models.CLASSIC.arrays.items()
    }
    assert all(np.isfinite(array).all() for array in made.values())
    assert ((made["chain"] > 0.7) & (made["chain"] < 1)).all()


def test_a_speaker_is_gathered_whole_into_one_part(tmp_path):
    for number in range(1001, 1013):
        for emotion in ("NEU", "ANG"):
            write(tmp_path / "crema" / f"{number}_DFA_{emotion}_XX.wav", np.zeros(16))
    gather.link(list(gather.by_file_name(tmp_path / "crema")), tmp_path / "out")
    train, held_out = (
        {p.name for p in (tmp_path / "out" / part).iterdir()} for part in ("train", "held-out")
    )
    assert (len(train | held_out), train & held_out) == (12, set())
    assert len(list((tmp_path / "out").glob("*/*/*/*.wav"))) == 24
