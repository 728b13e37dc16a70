"""The seeded, resumable training loop that both networks use."""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

from training.muon import Muon, suits_muon

WARM_UP_STEPS = 60
SAVE_EVERY = 100
Draw = Callable[[np.random.Generator, float], Any]
Loss = Callable[[nn.Module, Any, float], dict[str, torch.Tensor]]


def add_loop_arguments(
    parser: argparse.ArgumentParser, *, steps: int, rate: float, decay: float
) -> None:
    parser.add_argument("--checkpoint", type=Path, required=True, help="resumed if it exists")
    parser.add_argument("--start-from", type=Path, help="weights to go on from, in a new run")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--learning-rate", type=float, default=rate)
    parser.add_argument("--weight-decay", type=float, default=decay)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--loaders", type=int, default=0, help="processes that draw batches")


def low_precision() -> torch.autocast:
    """bfloat16, on processors that multiply it several times faster."""
    return torch.autocast("cpu", enabled=torch.cpu.get_capabilities().get("avx512_bf16", False))


class Batches(Dataset):
    """A batch depends only on the seed and the step, so a resumed run continues exactly."""

    def __init__(self, draw: Draw, run: argparse.Namespace) -> None:
        self._draw, self._seed, self._steps = draw, run.seed, run.steps

    def __getitem__(self, step: int) -> tuple[int, Any, float]:
        started = time.process_time()
        batch = self._draw(np.random.default_rng([self._seed, step]), step / self._steps)
        return step, batch, time.process_time() - started


def fit(
    build: Callable[[], nn.Module], draw: Draw, loss: Loss, run: argparse.Namespace
) -> nn.Module:
    """Minimise the sum of `loss`'s terms, and return the running average of the weights.

    `draw` and `loss` are told how much of the run is done.
    """
    torch.set_num_threads(run.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(run.seed)
    model, average = build(), build()
    if run.start_from:
        model.load_state_dict(torch.load(run.start_from))
    weights = list(model.parameters())
    matrices = [weight for weight in weights if suits_muon(weight)]
    others = [weight for weight in weights if not suits_muon(weight)]
    muon = Muon(matrices, run.weight_decay)
    adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
    parts = {"model": model, "average": average, "muon": muon, "adam": adam}
    done, seconds = 0, 0.0
    if run.checkpoint.exists():
        saved = torch.load(run.checkpoint)
        done, seconds = saved["step"], saved["seconds"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    started, history = time.process_time() - seconds, defaultdict(list)
    steps = range(done + 1, run.steps + 1)
    batches = DataLoader(Batches(draw, run), None, sampler=steps, num_workers=run.loaders)
    for step, batch, drawing in batches:
        started -= drawing if run.loaders else 0
        terms = loss(model, batch, step / run.steps)
        model.zero_grad()
        sum(terms.values()).backward()
        nn.utils.clip_grad_norm_(weights, 1.0, error_if_nonfinite=True)
        # Warm up, hold, and fall to nothing over the last 60 % of the run.
        schedule = min(step / WARM_UP_STEPS, 1, (1 - (step - 1) / run.steps) / 0.6)
        for optimiser in (muon, adam):
            optimiser.param_groups[0]["lr"] = run.learning_rate * schedule
            with low_precision():
                optimiser.step()
        for mean, value in zip(
            average.state_dict().values(), model.state_dict().values(), strict=True
        ):
            mean.copy_(mean + (value - mean) * max(0.004, min(1, 20 / step)))
        for name, term in terms.items():
            history[name].append(term.item())
        if step % SAVE_EVERY == 0 or step == run.steps:
            seconds = time.process_time() - started
            state = {name: part.state_dict() for name, part in parts.items()}
            _save(run.checkpoint, state | {"step": step, "seconds": seconds})
            means = (f"{name} {np.mean(values):.4f}" for name, values in history.items())
            print(f"step {step}  {seconds:.0f} s", *means, flush=True)
            history.clear()
    return average.eval()


def _save(path: Path, state: dict) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def save_weights(model: nn.Module, path: Path) -> None:
    """For `--start-from`."""
    torch.save({name: value.half() for name, value in model.state_dict().items()}, path)


def export(model: nn.Module, shapes: Mapping[str, tuple[int | None, ...]], path: Path) -> None:
    """To ONNX, for one recording at a time. In its inputs' shapes, None stands for the frames."""
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = tuple(torch.zeros([size or 40 for size in shape]) for shape in shapes.values())
    axes = {name: {shape.index(None): "frames"} for name, shape in shapes.items()}
    torch.onnx.export(
        model, inputs, path, input_names=list(shapes), dynamic_axes=axes, opset_version=17,
        dynamo=False,
    )  # fmt: skip
