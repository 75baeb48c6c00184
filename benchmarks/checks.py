"""Whole scripts that call check(), with the imports of both of their processes."""

from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from timing import PYTHON, both_times, in_turns

SCRIPTS = {
    "RMS norm in NumPy": """
import numpy as np
from acl_validate import check

def rms_norm(x, weight):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weight

check(rms_norm, rms_norm, shapes={"x": "M N", "weight": "N"})
""",
    "SwiGLU in torch": """
import torch.nn.functional as F
from acl_validate import check

def swiglu(x, gate, up):
    return F.silu(x @ gate) * (x @ up)

check(swiglu, swiglu, shapes={"x": "M K", "gate": "K N", "up": "K N"}, dtypes=["bfloat16"], arrays="torch")
""",
    "attention in torch": """
import torch.nn.functional as F
from acl_validate import check

def attention(q, k, v):
    return (q @ k.mT / q.shape[-1] ** 0.5).softmax(-1) @ v

shapes = {"q": "B H S D", "k": "B H T D", "v": "B H T D"}
check(F.scaled_dot_product_attention, attention, shapes=shapes, arrays="torch")
""",
}


def measure(folder: Path) -> Iterator[Figure]:
    for what, script in SCRIPTS.items():
        (folder / "script.py").write_text(script)
        (numpy,) = in_turns([[*PYTHON, "-c", "import numpy"]], folder, 5)
        (ours,) = in_turns([[*PYTHON, "script.py"]], folder, 2)
        yield from both_times(f"check() of {what}, one dtype", ours, "import numpy", numpy, goal=100)
