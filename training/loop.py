"""The seeded, resumable training loop that every network uses."""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

from training import gpu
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
    parser.add_argument("--minutes", type=float, default=math.inf, help="if they run out first")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--learning-rate", type=float, default=rate)
    parser.add_argument("--weight-decay", type=float, default=decay)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--loaders", type=int, default=0, help="processes that draw batches")


def low_precision() -> torch.autocast:
    """bfloat16, on processors that multiply it several times faster."""
    return torch.autocast("cpu", enabled=torch.cpu.get_capabilities().get("avx512_bf16", False))


class Batches(Dataset):
    """A batch depends only on the seed and the step, so a resumed run draws the same ones."""

    def __init__(self, draw: Draw, run: argparse.Namespace) -> None:
        self._draw, self._seed, self._steps = draw, run.seed, run.steps

    def __getitem__(self, step: int) -> Any:
        return self._draw(np.random.default_rng([self._seed, step]), step / self._steps)


class Learner:
    """A model, its running average and its optimisers."""

    def __init__(self, build: Callable[[], nn.Module], loss: Loss, run: argparse.Namespace) -> None:
        self.model, self.average = build().to(run.device), build().to(run.device)
        if run.start_from:
            self.model.load_state_dict(torch.load(run.start_from))
        weights = list(self.model.parameters())
        self.muon = Muon(filter(suits_muon, weights), run.weight_decay)
        others = [weight for weight in weights if not suits_muon(weight)]
        recordable = run.device == "cuda"
        self.adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True, capturable=recordable)
        self.parts = {name: getattr(self, name) for name in ("model", "average", "muon", "adam")}
        # Tensors, so that a recorded step sees them change.
        self._rate, self._share = (torch.zeros((), device=run.device) for _ in range(2))
        self._loss, self._peak_rate, self._done = loss, run.learning_rate, 0.0

    def schedule(self, step: int, done: float) -> None:
        """Warm up, hold, and fall to nothing over the last 60 % of the run."""
        self._rate.fill_(self._peak_rate * min(step / WARM_UP_STEPS, 1, (1 - done) / 0.6))
        self._share.fill_(max(0.004, min(1, 20 / step)))
        self._done = done

    def step(self, batch: Any) -> dict[str, torch.Tensor]:
        terms = self._loss(self.model, batch, self._done)
        self.model.zero_grad()
        sum(terms.values()).backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        for optimiser in (self.muon, self.adam):
            optimiser.param_groups[0]["lr"] = self._rate
            with low_precision():
                optimiser.step()
        for mean, value in zip(
            self.average.state_dict().values(), self.model.state_dict().values(), strict=True
        ):
            mean.copy_(mean + (value - mean) * self._share)
        return {name: term.detach() for name, term in terms.items()}


def fit(
    build: Callable[[], nn.Module], draw: Draw, loss: Loss, run: argparse.Namespace
) -> nn.Module:
    """Minimise the sum of `loss`'s terms, and return the running average of the weights.

    `draw` and `loss` are told how much of the run is done.
    """
    torch.set_num_threads(run.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(run.seed)
    learner, step, seconds = Learner(build, loss, run), 0, 0.0
    if run.checkpoint.exists():
        saved = torch.load(run.checkpoint, run.device)
        step, seconds = saved["step"], saved["seconds"]
        for name, part in learner.parts.items():
            part.load_state_dict(saved[name])

    steps, forked = range(step + 1, run.steps + 1), "fork" if run.loaders else None
    loader = DataLoader(
        Batches(draw, run), None, sampler=steps, num_workers=run.loaders,
        multiprocessing_context=forked,
    )  # fmt: skip
    batches, learn = iter(loader), learner.step
    if run.device == "cuda":
        batches, learn = gpu.prepare(batches, learn)
    started, history = time.monotonic() - seconds, defaultdict(list)
    while (done := max(step / run.steps, seconds / (60 * run.minutes))) < 1:
        step += 1
        learner.schedule(step, done)
        for name, term in learn(next(batches)).items():
            history[name].append(term.item())
            if not math.isfinite(history[name][-1]):
                raise SystemExit(f"Step {step} has no finite {name} error.")
        seconds = time.monotonic() - started
        if step % SAVE_EVERY == 0 or step == run.steps or seconds >= 60 * run.minutes:
            state = {name: part.state_dict() for name, part in learner.parts.items()}
            _save(run.checkpoint, state | {"step": step, "seconds": seconds})
            means = (f"{name} {np.mean(values):.4f}" for name, values in history.items())
            print(f"step {step}  {seconds:.0f} s", *means, flush=True)
            history.clear()
    for weight in learner.average.parameters():
        weight.data = weight.data.half().float()  # as it is stored
    return learner.average.cpu().eval()


def _save(path: Path, state: dict) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def save_weights(model: nn.Module, path: Path) -> None:
    """For `--start-from`."""
    torch.save({name: value.half() for name, value in model.state_dict().items()}, path)


def export(model: nn.Module, shapes: Mapping[str, tuple[int | None, ...]], path: Path) -> None:
    """To ONNX. In its inputs' shapes, None stands for any size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = tuple(torch.zeros([size or 40 for size in shape]) for shape in shapes.values())
    axes = {name: {shape.index(None): "frames"} for name, shape in shapes.items()}
    torch.onnx.export(
        model, inputs, path, input_names=list(shapes), dynamic_axes=axes, opset_version=17,
        dynamo=False,
    )  # fmt: skip
    _halve(stored := onnx.load(path))
    onnx.save(stored, path)


def _halve(model: onnx.ModelProto) -> None:
    """Stores in 16 bits the weights that lose nothing by it. Loading widens them again."""
    for weight in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(weight), weight.name
        if values.dtype == "f4" and np.array_equal(half := values.astype("f2"), values):
            weight.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
