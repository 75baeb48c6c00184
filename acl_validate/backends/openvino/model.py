"""Making a model from a builder, and running a compiled one."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import openvino
import openvino.opset15 as ops

from acl_validate.backends.openvino.nodes import outputs_of
from acl_validate.backends.openvino.table import Builder
from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape

Parameters: TypeAlias = tuple[tuple[str, Shape, np.dtype[Any]], ...]


def parameters_for(feeds: Mapping[str, Array], *, dynamic: bool = False) -> Parameters:
    return tuple((name, (-1,) * x.ndim if dynamic else x.shape, x.dtype) for name, x in feeds.items())


def model_of(build: Builder, parameters: Parameters, stored: Mapping[str, Array]) -> Any:
    """`stored` are the constants. The plug-in repacks and fuses only those."""
    inputs = {name: ops.parameter(list(shape), dtype) for name, shape, dtype in parameters}
    found = build(**inputs, **{name: ops.constant(values) for name, values in stored.items()})
    return openvino.Model(list(map(ops.result, outputs_of(found))), list(inputs.values()))


def infer(compiled: Any, feeds: Mapping[str, Array]) -> tuple[Array, ...]:
    return tuple(compiled.create_infer_request().infer(list(feeds.values())).to_tuple())
