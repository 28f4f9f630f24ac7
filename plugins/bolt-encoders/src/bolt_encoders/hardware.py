"""What this machine offers, found without importing torch where there is no GPU."""

import os
import platform
import shutil
import sys
from importlib.util import find_spec

from bolt_core.errors import BoltError
from bolt_core.registry import require_extra

_TRAINING_LIBRARIES = ("torch", "transformers", "onnxscript")


def has_torch() -> bool:
    return all(map(find_spec, _TRAINING_LIBRARIES))


def require_torch(user: str) -> None:
    require_extra("train", user, *_TRAINING_LIBRARIES)


def choose_device(wanted: str = "auto") -> str:
    """Resolve "auto" to "cuda", "mps" or "cpu", or check the device asked for."""
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    may_have_gpu = apple_silicon or shutil.which("nvidia-smi") is not None
    if wanted == "cpu" or (wanted == "auto" and not (may_have_gpu and has_torch())):
        return "cpu"
    require_torch("A GPU")
    if wanted == "auto":
        return next(filter(_computes, ("cuda", "mps")), "cpu")
    if not _computes(wanted):
        raise BoltError(
            f"PyTorch finds no {wanted} device here that it supports. Use --set encoder.device=cpu."
        )
    return wanted


def _computes(device: str) -> bool:
    """Torch calls a GPU available even when its wheel has no code for so old or new a one."""
    import torch

    try:
        return getattr(torch, device).is_available() and bool(torch.ones(1, device=device).sum())
    except RuntimeError:
        return False


def thread_count() -> int:
    """The cores that this process may use. OMP_NUM_THREADS lowers it, as it does for torch."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit() and int(limit) > 0:
        return int(limit)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
