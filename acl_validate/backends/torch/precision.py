"""The settings under which CUDA's libraries work in less than a tensor's precision, and what they make us declare."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch


class Shortcut(NamedTuple):
    """A switch in `torch.backends`. While it is on, `library` works on `dtype` as `declares` says."""

    title: str
    library: str
    dtype: str
    declares: Mapping[str, str]
    owner: Any
    switch: str
    off: Any

    def is_on(self) -> bool:
        return getattr(self.owner, self.switch) in (True, "tf32")


_TF32, _MATMUL = {"input_precision": "tf32"}, torch.backends.cuda.matmul
_SHORTCUTS = (
    Shortcut("TF32 in convolutions", "cudnn", "float32", _TF32, torch.backends.cudnn.conv, "fp32_precision", "ieee"),
    Shortcut("TF32 in RNNs", "cudnn_rnn", "float32", _TF32, torch.backends.cudnn.rnn, "fp32_precision", "ieee"),
    Shortcut("TF32 in products", "cublas", "float32", _TF32, _MATMUL, "fp32_precision", "ieee"),
    *(
        Shortcut(f"{dtype} sums", "cublas", dtype, {"accumulate": dtype}, _MATMUL, switch, False)
        for dtype, switch in (
            ("float16", "allow_fp16_reduced_precision_reduction"),
            ("bfloat16", "allow_bf16_reduced_precision_reduction"),
        )
    ),
)


def shortcuts_in_use(device: torch.device) -> list[Shortcut]:
    """What torch reports now. TF32 came with compute capability 8."""
    if device.type != "cuda":
        return []
    has_tf32 = torch.cuda.get_device_capability(device)[0] >= 8
    return [shortcut for shortcut in _SHORTCUTS if shortcut.is_on() and (has_tf32 or shortcut.dtype != "float32")]


def declared_under(
    shortcuts: Sequence[Shortcut], libraries: Sequence[str], options: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """A kernel's options. Each type that a shortcut touches is split off, so that the others keep their bounds."""
    lowered = {shortcut.dtype: shortcut.declares for shortcut in shortcuts if shortcut.library in libraries}
    if untouched := [dtype for dtype in options["dtypes"] if dtype not in lowered]:
        yield {**options, "dtypes": untouched}
    for dtype in options["dtypes"]:
        if dtype in lowered:
            yield {**options, **lowered[dtype], "dtypes": [dtype]}


@contextmanager
def switched_off(shortcuts: Sequence[Shortcut]) -> Iterator[None]:
    with ExitStack() as restore:
        for shortcut in shortcuts:
            restore.callback(setattr, shortcut.owner, shortcut.switch, getattr(shortcut.owner, shortcut.switch))
            setattr(shortcut.owner, shortcut.switch, shortcut.off)
        yield
