"""The gradient engine for NVIDIA GPUs: half precision, and no waiting for the host."""

from contextlib import AbstractContextManager
from typing import cast

import torch
from torch import Tensor

from core.classifiers.gradients.engine import Backward, GradientEngine, Network, require_gradients
from core.classifiers.gradients.smoothing import Temperatures, smoothed

_BYTES_PER_PIXEL = 4000  # Twice what VGG-16's activations take in fp32.
_LARGEST_MICRO_BATCH = 128
_LARGEST_CAPTURED_BATCH = 32  # Larger batches keep the GPU busy while the host launches kernels.
_MOST_CAPTURES = 4  # Each keeps its activations' memory for good.
_LOGIT_GRADIENT_PEAK = 64  # Leaves room in fp16 for gradients to grow or to shrink a thousandfold.


class CudaEngine(GradientEngine):
    """`capturable` networks, whose control flow is fixed, replay CUDA graphs for small batches.

    The first call with each small batch size records its graphs, and is the only one to wait for the GPU.
    """

    def __init__(
        self, network: Network, probes: Tensor, temperatures: Temperatures, capturable: bool
    ) -> None:
        memory = torch.cuda.get_device_properties(probes.device).total_memory
        fitting = memory // (2 * _BYTES_PER_PIXEL * probes.shape[2:].numel())
        super().__init__(network, max(1, min(fitting, _LARGEST_MICRO_BATCH)), temperatures)
        self._capturable = capturable
        self._captured: dict[torch.Size, Network] = {}
        with torch.no_grad(), torch.autocast(probes.device.type, torch.float16):
            self._fits_half = bool(network(probes).isfinite().all())

    def logits(self, pixels: Tensor) -> Tensor:
        with _repeatable_convolutions():
            return super().logits(pixels)

    def _forward(self, pixels: Tensor) -> tuple[Tensor, Backward]:
        with _repeatable_convolutions():
            logits = require_gradients(self._network_for(pixels)(pixels.requires_grad_()))

        def backward(logit_gradients: Tensor) -> Tensor:
            # The backward pass is linear, so each picture can be scaled into the range of fp16 and back.
            peaks = logit_gradients.abs().amax(dim=1, keepdim=True).clamp_min(torch.finfo().tiny)
            with _repeatable_convolutions():
                (scaled,) = torch.autograd.grad(
                    logits, pixels, logit_gradients / peaks * _LOGIT_GRADIENT_PEAK
                )
            # One overflow must not poison the sum over pictures that the caller forms.
            return scaled.nan_to_num(0, 0, 0).mul_(peaks[..., None, None] / _LOGIT_GRADIENT_PEAK)

        return logits.clone(), backward  # The next replay overwrites a graph's output.

    def _network_for(self, pixels: Tensor) -> Network:
        has_room = len(pixels) <= _LARGEST_CAPTURED_BATCH and len(self._captured) < _MOST_CAPTURES
        if self._capturable and has_room and pixels.shape not in self._captured:
            with torch.cuda.device(pixels.device):
                sample = pixels.clone().requires_grad_()
                replay = torch.cuda.make_graphed_callables(self._in_half_precision, (sample,))
            self._captured[pixels.shape] = cast(Network, replay)
        return self._captured.get(pixels.shape, self._in_half_precision)

    def _in_half_precision(self, pixels: Tensor) -> Tensor:
        # Autocast leaves normalisation in fp32, so the small gradients per grey level never exist in fp16.
        half = torch.autocast(pixels.device.type, torch.float16, enabled=self._fits_half, cache_enabled=False)
        with half, smoothed(self._temperatures):
            return self._network(pixels).float()


def _repeatable_convolutions() -> AbstractContextManager[object]:
    """Deterministic kernels, and true fp32 where cuDNN would round to TF32."""
    return torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=False)
