"""Running a function as Paddle Inference does: saved as a model, optimised as it loads, and computed by oneDNN."""

import tempfile
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import paddle
from paddle import inference, static

from acl_validate.backends.current_call import export_folder, thread_count
from acl_validate.backends.standalone import Standalone, offer
from acl_validate.core.dtypes import Array

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt

_KEPT = 16  # predictors


def uses_onednn() -> bool:
    return bool(inference.Config().mkldnn_enabled())


class Predictors:
    """Keeps the latest predictors, since cases that differ only in what is fed can share one."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def run(
        self,
        function: Callable[..., Any],
        arrays: Mapping[str, Array],
        attributes: Mapping[str, Any],
        held: Collection[str],
    ) -> tuple[Array, ...]:
        """The arrays named in `held` are the model's parameters."""
        weights = {name: array for name, array in arrays.items() if name in held}
        feeds = {name: array for name, array in arrays.items() if name not in held}
        shapes = tuple((name, array.shape) for name, array in feeds.items())
        key = function, tuple(attributes.items()), shapes, thread_count()
        shareable = not weights and export_folder() is None
        if shareable and key in self._kept:
            return predict(self._kept[key], feeds)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            _save(partial(function, **attributes), feeds, weights, folder)
            offer(partial(_standalone, folder, feeds))
            predictor = load(folder)
        if shareable:
            self._kept = dict([*self._kept.items(), (key, predictor)][-_KEPT:])
        return predict(predictor, feeds)


def _save(function: Callable[..., Any], feeds: Mapping[str, Array], weights: Mapping[str, Array], folder: Path) -> None:
    program, scope = static.Program(), paddle.base.core.Scope()
    paddle.enable_static()
    try:
        with static.program_guard(program, static.Program()), static.scope_guard(scope), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a model without parameters
            inputs = {name: static.data(name, array.shape, array.dtype.name) for name, array in feeds.items()}
            parameters = {name: _parameter(name, array, scope) for name, array in weights.items()}
            output = function(**inputs, **parameters)
            executor = static.Executor(paddle.CPUPlace())
            static.save_inference_model(str(folder / "model"), list(inputs.values()), output, executor, program=program)
    finally:
        paddle.disable_static()


def _parameter(name: str, values: Array, scope: Any) -> Any:
    scope.var(name).get_tensor().set(values, paddle.CPUPlace())
    zeros = paddle.nn.initializer.Constant(0)
    return static.create_parameter(list(values.shape), values.dtype.name, name=name, default_initializer=zeros)


def load(folder: Path) -> Any:
    """A predictor with the default settings."""
    config = inference.Config(str(folder / "model.json"), str(folder / "model.pdiparams"))
    config.disable_glog_info()
    config.set_cpu_math_library_num_threads(thread_count())
    return inference.create_predictor(config)


def predict(predictor: Any, feeds: Mapping[str, Array]) -> tuple[Array, ...]:
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(feeds[name])
    predictor.run()
    return tuple(predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names())


def _standalone(folder: Path, feeds: Mapping[str, Array], excerpt: "Excerpt") -> Standalone:
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    return Standalone(f"return {excerpt.expression(predict)}({excerpt.expression(load)}(HERE), inputs)", feeds, files)
