"""ggml, the tensor library of llama.cpp, on the CPU."""

from collections.abc import Sequence

from acl_validate.backends.ggml import installation
from acl_validate.core.errors import UsageError

TARGET = "cpu"
OPTIONS = ("plain",)


def missing(options: Sequence[str] = ()) -> str | None:
    try:
        installation.find(options)
    except UsageError as error:
        return str(error)
    return None
