"""tinygrad as a backend. It makes a program for each case, so this command tries a few small ones:

acl-validate run --backend tinygrad_backend.py --op matmul --op softmax --op avg_pool --max-cost 300 --shard 1/25
"""

import os
from importlib.metadata import version

os.environ.setdefault("DEV", "PYTHON")  # its interpreter, which needs no compiler. DEV=CPU needs clang.

from tinygrad import Tensor
from tinygrad.nn.onnx import OnnxRunner

from acl_validate import onnx_backend


def load(model):
    return OnnxRunner(Tensor(model, device="PYTHON"))  # called with the feeds, it gives a dict of its own tensors


backend = onnx_backend("tinygrad", load, version=version("tinygrad"), dtypes=["float32"])
