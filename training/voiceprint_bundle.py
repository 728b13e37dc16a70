"""From a trained speaker network to its bundle: the projection, the cohort and the calibration."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from training import corpus
from training.corpus import RATE, Clip
from training.loop import export
from training.mixtures import Mixer
from training.speaker_examples import without_pauses
from training.speaker_network import SpeakerNetwork
from voxprior import models
from voxprior.audio.degrade import telephone
from voxprior.dsp.spectra import Spectra
from voxprior.speakers.calibrating import calibrate
from voxprior.speakers.embedder import unit
from voxprior.speakers.features import BANDS, NARROW_BINS, log_mels
from voxprior.speakers.shipped_embedder import ShippedEmbedder
from voxprior.speakers.takes import Session, takes

SIZE, COHORT = 192, 1000
MOST_SESSIONS, SAMPLES = 4, 65536


@torch.no_grad()
def save_network(model: SpeakerNetwork, clips: Sequence[Clip], folder: Path) -> None:
    """The head's last layer takes in the projection, and the cohort is of the `clips`' speakers."""
    rng = np.random.default_rng(0)
    by_speaker = sorted(
        corpus.sessions(clips).values(), key=lambda own: -sum(map(len, own.values()))
    )
    found = (_embeddings(rng, model, list(own.values())) for own in by_speaker[:COHORT])
    speakers = [embeddings for embeddings in found if len(embeddings)]  # (sessions, 2, size) each
    mean, projection = _projection(speakers)
    cohort = np.vstack([unit((own - mean) @ projection).mean(axis=0) for own in speakers])

    norm, hidden, _, output = model.head
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    arrays = {
        "hidden": (hidden.weight * scale).T.numpy(),
        "hidden_bias": hidden(norm.bias - norm.running_mean * scale).numpy(),
        "output": output.weight.T.numpy() @ projection,
        "output_bias": (output.bias.numpy() - mean) @ projection,
        "cohort": cohort,
    }
    export(model.encoder, {"logs": (1, None, BANDS)}, folder / "network.onnx")
    np.savez(folder / "arrays.npz", **{name: array.astype("f2") for name, array in arrays.items()})


def _embeddings(rng: Generator, model: SpeakerNetwork, sessions: list[list[Clip]]) -> np.ndarray:
    """Of each session, as it is and by telephone."""
    found = []
    for clips in sessions[:MOST_SESSIONS]:
        if len(samples := without_pauses(clips[:3])[:SAMPLES].astype("f4")) >= SAMPLES // 2:
            wide, narrow = Spectra(samples).wideband, Spectra(telephone(rng, samples)).wideband
            narrow[:, NARROW_BINS:] = 0
            found.append(model(torch.from_numpy(np.stack([log_mels(wide), log_mels(narrow)])))[0])
    return np.array(found)


def _projection(speakers: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Onto the main directions, with a speaker's own variation half whitened (WCCN)."""
    everything = np.concatenate(speakers).reshape(-1, speakers[0].shape[-1])
    directions = np.linalg.eigh(np.cov(everything.T))[1][:, -SIZE:]
    several = [own for own in speakers if len(own) > 1] or speakers
    changes = np.vstack(
        [(own - own.mean(axis=(0, 1))).reshape(-1, own.shape[-1]) for own in several]
    )
    variances, axes = np.linalg.eigh(np.cov((changes @ directions).T))
    return everything.mean(axis=0), directions @ axes / np.sqrt(1 + variances / variances.mean())


def save_calibration(clips: Sequence[Clip], mixer: Mixer, folder: Path) -> float:
    """On speakers and noises that were kept out of training. Returns the equal error rate."""

    def noise(rng: Generator, length: int) -> np.ndarray:
        return np.resize(mixer.noise(rng, 8 * RATE), length)

    embedder = ShippedEmbedder(models.Bundle(folder, "network.onnx", "arrays.npz"))
    calibration, error_rate = calibrate(embedder, list(takes(embedder, sessions(clips), noise)))
    (folder / "calibration.json").write_text(calibration.model_dump_json() + "\n")
    return error_rate


def sessions(clips: Sequence[Clip]) -> Iterator[Session]:
    for speaker, own in corpus.sessions(clips).items():
        for name, parts in list(own.items())[:MOST_SESSIONS]:
            samples = np.concatenate([clip.samples for clip in parts[:12]]).astype("f4")
            if not corpus.is_tested(speaker):
                yield Session(speaker, name, samples, corpus.group(speaker))
