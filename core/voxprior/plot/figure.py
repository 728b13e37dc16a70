"""A PNG of any job's result."""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imsave

from voxprior import results
from voxprior.jobs.noise import NoiseResult

MOST_ROWS, RANGE_DB, COLOURS = 10, 75, "magma"
LOWEST_TOP_DB = -60.0  # dBFS/Hz, so that silence and 16-bit dither stay dark
PASSED, FAILED = "#1b7f5c", "#8a8f98"


def draw(result: results.Result, spectrograms: Mapping[str, np.ndarray]) -> bytes:
    top = _top(spectrograms)
    over_time: list[Callable[[Axes], None]] = [
        partial(_spectrogram, name, picture, top, result.input)
        for name, picture in spectrograms.items()
    ]
    others: list[Callable[[Axes], None]] = []
    fields = dict(result)
    if "segments" in fields:
        over_time.append(partial(_timeline, fields["segments"]))
    if isinstance(result, NoiseResult):
        over_time.append(partial(_noise_level, result))
        others.append(partial(_noise_spectrum, result))
        others += [partial(_octaves, result)] if result.octaves else []
    if "decision" in fields:
        scores = {best.speaker: best.score for best in fields.get("candidates", [])[:MOST_ROWS]}
        scores |= {} if fields.get("score") is None else {"claim": fields["score"]}
        others.append(partial(_scores, fields["decision"], scores, fields["threshold"]))

    panels = over_time + others
    figure = Figure((10, 2.3 * len(panels)), layout="constrained")
    for panel, axes in zip(panels, figure.subplots(len(panels), squeeze=False)[:, 0], strict=True):
        panel(axes)
        if panel in over_time:
            axes.set(xlim=(0, result.input.seconds), xlabel="seconds")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100)
    return png.getvalue()


def draw_bare(spectrograms: Mapping[str, np.ndarray], name: str) -> bytes:
    """One spectrogram without axes, on the same colour scale as the others."""
    png, top = io.BytesIO(), _top(spectrograms)
    imsave(png, spectrograms[name].T.astype(float), top - RANGE_DB, top, COLOURS, "png", "lower")
    return png.getvalue()


def _top(spectrograms: Mapping[str, np.ndarray]) -> float:
    return max(float(spectrograms["input"].max()), LOWEST_TOP_DB)


def _spectrogram(
    name: str, picture: np.ndarray, top: float, audio: results.AudioInfo, axes: Axes
) -> None:
    extent = (0, audio.seconds, 0, audio.sample_rate / 2000)
    image = axes.imshow(
        picture.T.astype(float),
        COLOURS,
        aspect="auto",
        origin="lower",
        extent=extent,
        vmin=top - RANGE_DB,
        vmax=top,
    )
    axes.figure.colorbar(image, ax=axes, label="dBFS/Hz", pad=0.01)
    axes.set(title=name.capitalize(), ylabel="kHz")


def _timeline(segments: Sequence[results.Segment], axes: Axes) -> None:
    rows: dict[str, list[tuple[float, float]]] = {}
    for segment in segments:
        channel = "" if segment.channel is None else f" (channel {segment.channel})"
        label = (segment.speaker or segment.talker or "speech")[:24] + channel
        label = label if label in rows or len(rows) < MOST_ROWS else "others"
        rows.setdefault(label, []).append((segment.start, segment.end - segment.start))
    for row, spans in enumerate(rows.values()):
        axes.broken_barh(spans, (row - 0.35, 0.7), color=f"C{row}")
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(title="Who speaks when" if rows else "No speech", ylim=(max(len(rows), 1), -1))


def _noise_level(result: NoiseResult, axes: Axes) -> None:
    axes.plot(result.levels.times, np.array(result.levels.dbfs, float))
    axes.set(title="Noise level", ylabel="dBFS")
    axes.grid(alpha=0.3)


def _noise_spectrum(result: NoiseResult, axes: Axes) -> None:
    axes.semilogx(result.frequencies[1:], np.array(result.mean_psd_db[1:], float))
    axes.set(title="Mean noise spectrum", xlabel="Hz", ylabel="dBFS/Hz")
    axes.set_xlim(result.frequencies[1], result.frequencies[-1])
    axes.grid(alpha=0.3, which="both")


def _octaves(result: NoiseResult, axes: Axes) -> None:
    levels = {f"{band.frequency:g}": band.level for band in result.octaves}
    levels |= {"LAeq": result.level_a, "L10": result.l10, "L50": result.l50, "L90": result.l90}
    values = np.array(list(levels.values()), float)
    floor = min((level for level in levels.values() if level is not None), default=0) - 10
    colours = ["C0"] * len(result.octaves) + ["C1"] * 4
    bars = axes.bar(list(levels), values - floor, bottom=floor, color=colours)
    axes.bar_label(bars, list(map(results.number, levels.values())))
    axes.set(title="Octave bands in Hz, and A-weighted levels", ylabel=result.unit)
    axes.margins(y=0.15)


def _scores(decision: str, scores: dict[str, float], threshold: float | None, axes: Axes) -> None:
    colours = [PASSED if score >= (threshold or 0) else FAILED for score in scores.values()]
    axes.barh(range(len(scores)), list(scores.values()), color=colours)
    axes.set_yticks(range(len(scores)), [name[:24] for name in scores])
    if threshold is not None:
        axes.axvline(threshold, color="black", linestyle="--", label="threshold")
        axes.legend(loc="lower right")
    axes.invert_yaxis()
    axes.set(title=results.words(decision), xlabel="log-likelihood ratio")
