"""A Triton softmax. Without a GPU it runs under Triton's interpreter, which is slow, so large cases are left out.

acl-validate run --backend triton_softmax.py --max-cost 600
"""

import os

import torch

from acl_validate import Backend

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"  # Triton reads this when it is imported

import triton  # noqa: E402
import triton.language as tl  # noqa: E402

backend = Backend("triton", version=triton.__version__, target=DEVICE)


@triton.jit
def softmax_rows(x, out, width, row_stride, column_stride, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    inside = columns < width
    values = tl.load(x + row * row_stride + columns * column_stride, mask=inside, other=-float("inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values, 0))
    tl.store(out + row * width + columns, powers / tl.sum(powers, 0), mask=inside)


@backend.kernel(
    "softmax", dtypes=["float32", "float16"], only={"rank": [2]}, arrays="torch", strided=True, compute="float32"
)
def softmax(x, out):
    rows, width = x.shape
    softmax_rows[(rows,)](x, out, width, *x.stride(), BLOCK=triton.next_power_of_2(width))
