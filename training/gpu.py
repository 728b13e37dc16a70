"""Keeps a GPU busy, which learns several times faster than the processors can mix examples."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import torch

KEPT_BATCHES, FIRST_BATCHES, WARM_UP_STEPS = 40, 4, 3
Step = Callable[[Any], dict[str, torch.Tensor]]


def prepare(batches: Iterator[Any], step: Step) -> tuple[Iterator[Any], Step]:
    """For batches that are named tuples of tensors, always of the same shapes."""
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.cuda.synchronize()
    torch.cuda.set_stream(torch.cuda.Stream())  # the default one cannot be recorded
    batches = replayed(batches)
    return batches, recorded(step, next(batches))


def replayed(batches: Iterator[Any]) -> Iterator[Any]:
    """Random examples of the latest batches, each in the row that it came in, without waiting."""
    arrived: queue.Queue[Any] = queue.Queue(FIRST_BATCHES)

    def carry() -> None:
        with torch.cuda.stream(torch.cuda.Stream()):
            try:
                for batch in batches:
                    arrived.put(batch._make(part.cuda() for part in batch))
            except Exception as error:
                arrived.put(error)

    threading.Thread(target=carry, daemon=True).start()
    kept, count = [], 0
    while True:
        with suppress(queue.Empty):
            if isinstance(batch := arrived.get(block=count < FIRST_BATCHES), Exception):
                raise batch
            kept = kept or [part.new_empty(KEPT_BATCHES, *part.shape) for part in batch]
            for pool, part in zip(kept, batch, strict=True):
                pool[count % KEPT_BATCHES] = part
                part.record_stream(torch.cuda.current_stream())
            count += 1
        rows = torch.arange(len(batch[0]), device="cuda")
        slots = torch.randint_like(rows, min(count, KEPT_BATCHES))
        yield batch._make(pool[slots, rows] for pool in kept)


def recorded(step: Step, sample: Any) -> Step:
    """As one CUDA graph: a step's thousands of kernels take longer to launch than to run."""
    graph = torch.cuda.CUDAGraph()
    for _ in range(WARM_UP_STEPS):
        step(sample)
    stream = torch.cuda.current_stream()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        terms = step(sample)

    def replay(batch: Any) -> dict[str, torch.Tensor]:
        for part, new in zip(sample, batch, strict=True):
            part.copy_(new)
        graph.replay()
        return terms

    return replay
