"""The backend: OpenCV's own engine on the CPU, as it ships."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import onnx

from acl_validate.backends.current_call import thread_count
from acl_validate.backends.onnx import onnx_backend
from acl_validate.backends.onnx.backend import OnnxBackend
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported, UsageError

_DTYPES = ("float32", "int64", "int8", "bool", "qasymm8_signed")
_ABSENT = ("col2im", "mean_stddev_norm", "max_unpool", "roi_pool", "stft")
# Some other equations corrupt its memory, which later cases would pay for.
_EQUATIONS = ("ij,jk->ik", "ij,kj->ik", "bij,bjk->bik", "bhqd,bhkd->bhqk", "bhqk,bkhd->bqhd", "bsd,dhe->bshe")

# How it says that it lacks a node, or a type or a rank of one. Any other error is a failure.
_REFUSALS = (
    "the model cannot be loaded by the DNN engine",
    "'input == CV_32F ||",
    "unsupported input/output type",
    "Unsupported operation. in function 'boolOpDispatch'",
    "only 4D (N,C,H,W) inputs supported",
    "inputs[i].dims == 4",
    "input dimension >= 3 is required",
    "ninputs == 1 || ninputs == 2 || ninputs >= 4",
    "scale.dims <= 1",
    "score_threshold >= 0",
)


def make(options: Sequence[str]) -> OnnxBackend:
    if options:
        raise UsageError(f"backend opencv takes no option, but was given {options[0]!r}")
    backend = onnx_backend("opencv", load, version=cv2.__version__, dtypes=_DTYPES)
    for op in _ABSENT:
        backend.declare(op, dtypes=[])
    backend.declare("einsum", only={"equation": _EQUATIONS})
    return backend


def load(model: bytes) -> Callable[[dict[str, Array]], Sequence[Array]]:
    outputs = [output.name for output in onnx.load_from_string(model).graph.output]

    def run(feeds: dict[str, Array]) -> Sequence[Array]:
        cv2.setNumThreads(thread_count())
        try:
            net = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))
            for name, array in feeds.items():
                net.setInput(cv2.Mat(array, wrap_channels=False), name)  # or the last of three axes becomes channels
            return net.forward(outputs)
        except cv2.error as error:
            if any(refusal in str(error) for refusal in _REFUSALS):
                raise Unsupported(" ".join(error.err.replace(">", " ").split())) from None
            raise

    return run
