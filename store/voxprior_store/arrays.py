"""Per-frame arrays, stored as rows of float16 and streamed out as `.npz` in bounded memory.

Each is two blobs: its large array's rows, and an `.npz` of the small arrays that label them.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator

import numpy as np

COLUMNS = {"psd": "frequencies", "posteriors": "states"}


def encode_rows(name: str, rows: np.ndarray) -> bytes:
    """A PSD is kept in decibels, which float16 holds to 0.06 dB or better."""
    with np.errstate(divide="ignore"):
        return (10 * np.log10(rows) if name == "psd" else rows).astype("<f2").tobytes()


def _decode_rows(name: str, data: bytes) -> np.ndarray:
    values = np.frombuffer(data, "<f2").astype("<f4")
    return np.exp(values * np.float32(np.log(10) / 10)) if name == "psd" else values


def to_npz(arrays: dict[str, np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def from_npz(data: bytes) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(data)) as stored:
        return dict(stored)


def stream_npz(name: str, labels: dict[str, np.ndarray], rows: Iterable[bytes]) -> Iterator[bytes]:
    shape = (len(labels["times"]), len(labels[COLUMNS[name]]))
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as npz:
        with npz.open(f"{name}.npy", "w", force_zip64=True) as entry:
            np.lib.format.write_array_header_1_0(entry, header)
            for chunk in rows:
                entry.write(_decode_rows(name, chunk).tobytes())
                yield outlet.drain()
        for label, values in labels.items():
            with npz.open(f"{label}.npy", "w") as entry:
                np.lib.format.write_array(entry, values, allow_pickle=False)
    yield outlet.drain()


class _Outlet(io.BytesIO):
    """Unseekable, so that `zipfile` never goes back to what has been sent."""

    def tell(self) -> int:
        raise OSError

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
