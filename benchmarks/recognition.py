"""Whether enhancing helps a speech recogniser."""

import re

import jiwer
import numpy as np
from transformers import pipeline

from benchmarks.corpus import Corpus
from benchmarks.quality import ours
from benchmarks.tables import Table


def words(corpus: Corpus) -> None:
    """Whisper base's word errors, against what it hears in the clean file."""
    recognise = pipeline("automatic-speech-recognition", "openai/whisper-base")

    def transcribe(samples: np.ndarray) -> str:
        settings = {"language": "en", "num_beams": 1, "max_new_tokens": 60}
        text = recognise(samples, generate_kwargs=settings)["text"]
        return re.sub(r"[^a-z0-9' ]", " ", text.lower())

    truths = [transcribe(clean) for clean, _ in corpus.pairs]
    table = Table("Whisper hears", "Word errors %", digits=1)
    for name, enhance in {
        "the noisy input": lambda samples: samples,
        "the default": ours(),
        "`max_attenuation_db=12`": ours(max_attenuation_db=12),
    }.items():
        heard = [transcribe(enhance(noisy)) for _, noisy in corpus.pairs]
        table.row(name, 100 * jiwer.wer(truths, heard))


PARTS = [words]
