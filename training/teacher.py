"""The speaker model whose outputs are the voiceprint's labels."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn.functional import conv2d, linear, normalize

from training.loop import low_precision
from voxprior.speakers.onnx_embedder import TOOLKITS, kaldi_filter_banks

STATES_POOLED = 16  # 160 ms


class Teacher:
    """An x-vector network, read from ONNX. PyTorch runs it in bfloat16, which is faster."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load(path).graph
        arrays = {item.name: onnx.numpy_helper.to_array(item) for item in graph.initializer}
        self._convolutions, self._linears = [], []
        for node in graph.node:
            weights = [torch.tensor(arrays[name]) for name in node.input if name in arrays]
            if node.op_type == "Conv":
                dilation = onnx.helper.get_node_attr_value(node, "dilations")[0]
                self._convolutions.append((weights[0][:, :, None], weights[1], dilation))
            elif node.op_type == "Gemm":
                self._linears.append(weights)

    @torch.no_grad()
    def label(self, crops: np.ndarray) -> tuple[Tensor, Tensor]:
        """Unit embeddings of (batch, samples), and states as (batch, stretches, channels)."""
        hamming, _ = TOOLKITS["wespeaker"]
        banks = np.stack([kaldi_filter_banks(crop, hamming, 1) for crop in crops])
        banks -= banks.mean(axis=1, keepdims=True)
        parts = zip(*map(self._label, torch.from_numpy(banks).split(8)), strict=True)
        pooled, states = map(torch.cat, parts)
        hidden, last = self._linears
        return normalize(linear(linear(pooled, *hidden).relu(), *last)), states

    def _label(self, banks: Tensor) -> tuple[Tensor, Tensor]:
        x = banks[:, None].permute(0, 3, 1, 2)
        with low_precision():
            for weight, bias, dilation in self._convolutions:
                x = conv2d(x, weight, bias, dilation=dilation).relu_()
        x = x[:, :, 0].mT.float()
        mean, frames = x.mean(dim=1), x.shape[1]
        variance = (x.square().mean(dim=1) - mean.square()).relu() * frames / (frames - 1)
        whole = x[:, : frames - frames % STATES_POOLED].unflatten(1, (-1, STATES_POOLED))
        return torch.cat([mean, (variance + 1e-7).sqrt()], dim=1), whole.mean(dim=2)
