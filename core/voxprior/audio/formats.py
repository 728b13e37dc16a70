"""Chooses how to write audio: in the nearest form to the input's that the format has."""

from typing import NamedTuple

from voxprior.audio import layouts
from voxprior.audio.origin import Origin
from voxprior.audio.recording import Recording
from voxprior.errors import InvalidInput

MPEG_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
MP3_STEPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)  # kb/s
PCM = {"PCM_U8": "u8", "PCM_16": "s16", "PCM_24": "s24", "PCM_32": "s32"}
PCM |= {"FLOAT": "f32", "DOUBLE": "f64"}


class Lossy(NamedTuple):
    encoder: str
    rates: tuple[int, ...]
    usual: int  # bits a second for each channel, at the full band
    steps: tuple[int, ...] = ()  # the only kb/s that it has
    most_channels: int = 8


LOSSY = {
    "opus": Lossy("libopus", (8000, 12000, 16000, 24000, 48000), 64_000),
    "mp3": Lossy("libmp3lame", MPEG_RATES, 96_000, MP3_STEPS, most_channels=2),
    "aac": Lossy("aac", (*MPEG_RATES, 64000, 88200, 96000), 96_000),
    "ac3": Lossy("ac3", MPEG_RATES[6:], 96_000, (*MP3_STEPS[7:], 384, 448, 512, 576, 640), 6),
    "eac3": Lossy("eac3", MPEG_RATES[6:], 96_000, most_channels=6),
    "mp2": Lossy("mp2", MPEG_RATES[6:], 128_000, (64, 96, 128, 192, 256, 384), 2),
    "wmav2": Lossy("wmav2", MPEG_RATES[6:], 96_000, most_channels=2),
}
# By ending: FFmpeg's muxer, and the codecs that the input may keep. The first is for any other.
CONTAINERS = {
    "wav": ("wav", "pcm"),
    "flac": ("flac", "flac"),
    "opus": ("ogg", "opus"),
    "mp3": ("mp3", "mp3"),
    "m4a": ("mp4", "aac alac ac3"),
    "m4b": ("mp4", "aac alac"),
    "mp4": ("mp4", "aac mp3 opus alac flac ac3 eac3"),
    "mov": ("mov", "aac alac ac3 eac3 pcm"),
    "mkv": ("matroska", "aac opus mp3 flac alac ac3 eac3 pcm"),
    "webm": ("webm", "opus"),
    "ogg": ("ogg", "opus flac"),
    "avi": ("avi", "mp3 aac ac3 pcm"),
    "ts": ("mpegts", "aac mp2 mp3 ac3 eac3"),
    "mpg": ("vob", "mp2 ac3"),
    "asf": ("asf", "wmav2"),
    "aac": ("adts", "aac"),
    "ac3": ("ac3", "ac3"),
    "eac3": ("eac3", "eac3"),
    "wv": ("wv", "wavpack"),
    "w64": ("w64", "pcm"),
    "aiff": ("aiff", "pcm"),
    "au": ("au", "pcm"),
    "caf": ("caf", "pcm alac"),
}
BIG_ENDIAN = {"aiff", "au"}


class Form(NamedTuple):
    ending: str
    muxer: str
    encoder: str
    rate: int
    layout: list[str]
    places: list[int]  # of the recording's channels in the layout; none if they are mixed to one
    subtype: str  # libsndfile's name for the bit depth
    bit_rate: int  # or 0, if it is lossless


def choose_form(
    like: Recording, origin: Origin, ending: str, bitrate: int | None, keep_codec: bool
) -> Form:
    """`bitrate` is in kb/s."""
    if ending not in CONTAINERS:
        detail = f"format: {ending.upper()} files can be read, but not written. Choose another."
        raise InvalidInput("invalid_option", detail)
    muxer, codecs = CONTAINERS[ending][0], CONTAINERS[ending][1].split()
    own = "pcm" if origin.codec.startswith("pcm") else origin.codec
    codec, subtype = own if keep_codec and own in codecs else codecs[0], like.source.subtype
    names = layouts.names_of(origin.layout if like.channels > 1 else [], like.channels)
    layout, places = layouts.arrange(names, common=codec not in ("pcm", "flac", "wavpack"))
    if codec not in LOSSY:
        if bitrate:
            raise InvalidInput(
                "invalid_option", f"bitrate: {ending} is lossless here, so has none."
            )
        encoder = _pcm_encoder(subtype, ending) if codec == "pcm" else codec
        return Form(ending, muxer, encoder, like.rate, layout, places, subtype, 0)
    lossy = LOSSY[codec]
    if len(layout) > lossy.most_channels:
        layout, places = ["FC"], []
    usual = lossy.usual * len(layout) // (2 if like.rate <= 24000 else 1)
    inherited = origin.bit_rate * min(len(layout) / like.source.channels, 1)
    wanted = 1000 * bitrate if bitrate else max(usual, inherited)
    if not bitrate:  # the default must not raise the sample rate
        most = _most(codec, _rate_for(lossy, like.rate), len(layout))
        wanted = max(min(wanted, most), min(inherited, _most(codec, 48000, len(layout))))
    wanted = next((1000 * step for step in lossy.steps if 1010 * step >= wanted), wanted)
    rates = [rate for rate in lossy.rates if _least(codec, rate, len(layout)) <= wanted]
    rates = [rate for rate in rates if wanted <= _most(codec, rate, len(layout))]
    if not rates:
        least = _least(codec, lossy.rates[0], len(layout)) // 1000
        most = _most(codec, lossy.rates[-1], len(layout)) // 1000
        raise InvalidInput("invalid_option", f"bitrate: this {codec} takes {least} to {most} kb/s.")
    rate = _rate_for(lossy._replace(rates=tuple(rates)), like.rate)
    return Form(ending, muxer, lossy.encoder, rate, layout, places, "PCM_16", round(wanted))


def _pcm_encoder(subtype: str, ending: str) -> str:
    if subtype == "PCM_U8":
        return "pcm_u8" if ending in ("wav", "w64", "avi", "mkv") else "pcm_s8"
    return f"pcm_{PCM[subtype]}{'be' if ending in BIG_ENDIAN else 'le'}"


def _rate_for(lossy: Lossy, rate: int) -> int:
    return next((higher for higher in lossy.rates if higher >= rate), lossy.rates[-1])


def _least(codec: str, rate: int, channels: int) -> int:
    if codec in ("opus", "aac"):
        return 6000 * channels
    return 32_000 if rate >= 32000 else 8000


def _most(codec: str, rate: int, channels: int) -> int:
    if codec == "mp3":
        return 320_000 if rate >= 32000 else 160_000 if rate >= 16000 else 64_000
    each = {"opus": 256_000, "aac": 6 * rate, "mp2": 192_000}.get(codec)
    return each * channels if each else 640_000
