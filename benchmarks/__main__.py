"""Prints each section's figures as Markdown tables."""

import argparse
import os
from importlib import import_module
from pathlib import Path

SECTIONS = ["quality", "recognition", "speakers", "diarization", "keeping", "live", "paper"]
SECTIONS += [
    "speed",
    "latency",
    "sweep",
    "publishing",
    "page",
    "length",
    "capacity",
    "tour",
    "soak",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds bench/")
    parser.add_argument(
        "sections", nargs="*", help=f"of {', '.join(SECTIONS)}, or one as SECTION.PART"
    )
    run = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # before NumPy loads
    from benchmarks.corpus import Corpus

    corpus = Corpus(run.corpus)
    for section, _, only in (name.partition(".") for name in run.sections or SECTIONS):
        for part in import_module(f"benchmarks.{section}").PARTS:
            if only in ("", part.__name__):
                print(f"\n## {section}.{part.__name__}\n", flush=True)
                part(corpus)


if __name__ == "__main__":
    main()
