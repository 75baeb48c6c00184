"""JSON that any parser reads: infinities and NaN travel as the strings "inf", "-inf" and "nan"."""

import json
import math
from typing import Any

_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


def dumps(value: Any) -> str:
    try:
        return _encode(value)
    except ValueError:
        return _encode(_spell_out(value))


def _spell_out(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spell_out(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spell_out(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
