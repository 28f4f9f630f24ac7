"""What this machine offers, found without importing torch where there is no GPU."""

import os
import platform
import shutil
import sys

from bolt_core.errors import BoltError


def choose_device(wanted: str = "auto") -> str:
    """Resolve "auto" to "cuda", "mps" or "cpu", or check the device asked for."""
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    may_have_gpu = apple_silicon or shutil.which("nvidia-smi") is not None
    if wanted == "cpu" or (wanted == "auto" and not may_have_gpu):
        return "cpu"
    import torch

    usable = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if wanted == "auto":
        return next((device for device in usable if usable[device]), "cpu")
    if not usable[wanted]:
        raise BoltError(f"PyTorch finds no {wanted} device here. Use --set encoder.device=cpu.")
    return wanted


def thread_count() -> int:
    """The cores that this process may use. OMP_NUM_THREADS lowers it, as it does for torch."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit() and int(limit) > 0:
        return int(limit)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
