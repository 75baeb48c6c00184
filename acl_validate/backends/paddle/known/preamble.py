"""What the reproducers share: running a function through Paddle Inference with its default settings."""

import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import paddle


def infer(function: Callable[..., Any], *arrays: Any) -> Any:
    """The function's result for these float32 inputs."""
    feeds = {f"x{position}": np.asarray(array, np.float32) for position, array in enumerate(arrays)}
    with tempfile.TemporaryDirectory() as folder:
        paddle.enable_static()
        with paddle.static.program_guard(paddle.static.Program()):
            inputs = [paddle.static.data(name, array.shape) for name, array in feeds.items()]
            paddle.static.save_inference_model(f"{folder}/model", inputs, function(*inputs), paddle.static.Executor())
        paddle.disable_static()
        config = paddle.inference.Config(f"{folder}/model.json", f"{folder}/model.pdiparams")
        config.disable_glog_info()
        predictor = paddle.inference.create_predictor(config)
    for name, array in feeds.items():
        predictor.get_input_handle(name).copy_from_cpu(array)
    predictor.run()
    return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
