"""The seeded, resumable training loop that both networks use."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from training.muon import Muon, suits_muon

WARM_UP_STEPS = 60
SAVE_EVERY = 100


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


def fit(
    build: Callable[[], nn.Module],
    loss: Callable[[nn.Module, np.random.Generator, float], dict[str, torch.Tensor]],
    run: argparse.Namespace,
) -> nn.Module:
    """Minimise the sum of `loss`'s terms, and return the running average of the weights.

    `loss` is told how much of the run is done. A batch depends only on the seed and the step, so a
    resumed run continues exactly.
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

    started, history = time.process_time() - seconds, []
    for step in range(done + 1, run.steps + 1):
        terms = loss(model, np.random.default_rng([run.seed, step]), step / run.steps)
        model.zero_grad()
        sum(terms.values()).backward()
        nn.utils.clip_grad_norm_(weights, 1.0, error_if_nonfinite=True)
        # Warm up, hold, and fall to nothing over the last 60 % of the run.
        schedule = min(step / WARM_UP_STEPS, 1, (1 - (step - 1) / run.steps) / 0.6)
        for optimiser in (muon, adam):
            optimiser.param_groups[0]["lr"] = run.learning_rate * schedule
            optimiser.step()
        for mean, value in zip(
            average.state_dict().values(), model.state_dict().values(), strict=True
        ):
            mean.copy_(mean + (value - mean) * max(0.004, min(1, 20 / step)))
        history.append([term.item() for term in terms.values()])
        if step % SAVE_EVERY == 0 or step == run.steps:
            seconds = time.process_time() - started
            state = {name: part.state_dict() for name, part in parts.items()}
            _save(run.checkpoint, state | {"step": step, "seconds": seconds})
            means = zip(terms, np.mean(history, axis=0), strict=True)
            print(f"step {step}  {seconds:.0f} s", *(f"{k} {v:.4f}" for k, v in means), flush=True)
            history.clear()
    return average.eval()


def _save(path: Path, state: dict) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def export(model: nn.Module, inputs: dict[str, torch.Tensor], time_axis: int, path: Path) -> None:
    """To ONNX, for one recording of any length at a time."""
    axes = {name: {time_axis: "frames"} for name in inputs}
    torch.onnx.export(
        model, tuple(inputs.values()), path, input_names=list(inputs), dynamic_axes=axes,
        opset_version=17, dynamo=False,
    )  # fmt: skip
