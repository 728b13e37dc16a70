"""Makes the example clips: Piper's synthetic voices, and generated noise.

pip install piper-tts && python -m examples.make
"""

from pathlib import Path

import numpy as np
import scipy.signal
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from training import synthetic_noise

RATE, FOLDER = 16000, Path(__file__).parent
VOICES = {
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
}
PASSAGE = (
    "The harbour was quiet when the first boats came home. Gulls followed them all the way to the "
    "pier, where a few buyers stood waiting with empty crates. By noon the whole catch had been "
    "weighed, packed in ice and driven away, and the crews went up the hill to sleep."
)
LINES = {
    "john": "The figures for the last quarter are in the blue folder, "
    "which I left beside the window.",
    "cori": "Of course, although I should warn you that the early train has been running late.",
    "ljspeech": "Then we shall begin with the budget, and come back to your figures after lunch.",
}


def speak(voice: PiperVoice, text: str) -> np.ndarray:
    sentences = [np.pad(part.audio_float_array, (0, 5000)) for part in voice.synthesize(text)]
    return 0.5 * soxr.resample(np.concatenate(sentences), voice.config.sample_rate, RATE)


def with_noise(speech: np.ndarray, snr_db: float) -> np.ndarray:
    rng = np.random.default_rng(3)
    kinds = [synthetic_noise.coloured, synthetic_noise.hum, synthetic_noise.clatter]
    layers = [make(rng, len(speech)) for make in kinds]
    layers[0] = scipy.signal.lfilter([1], [1, -0.9], layers[0])  # rooms rumble more than they hiss
    noise = np.array([1, 0.5, 0.2]) @ [layer / layer.std() for layer in layers]
    return speech + noise * speech.std() / noise.std() * 10 ** (-snr_db / 20)


def main() -> None:
    lines = {}
    for name, file in VOICES.items():
        hf_hub_download("rhasspy/piper-voices", f"{file}.json")
        voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", file))
        lines[name] = speak(voice, LINES[name])
        for part, samples in [("enrol", speak(voice, PASSAGE)), ("line", lines[name])]:
            soundfile.write(FOLDER / f"{name}-{part}.opus", samples, RATE, "OPUS", format="OGG")
    soundfile.write(FOLDER / "noisy.flac", with_noise(lines["john"], 5), RATE)
    talk = with_noise(np.concatenate([np.pad(line, (0, 3000)) for line in lines.values()]), 15)
    soundfile.write(FOLDER / "conversation.opus", talk, RATE, "OPUS", format="OGG")


if __name__ == "__main__":
    main()
