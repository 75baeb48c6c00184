"""Explicit tolerance policies, as plain values that a kernel can declare. `tolerance` applies them.

Each compares the output with the reference rounded to the output's type. None has a hidden floor.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any

from acl_validate.core.errors import UsageError


@dataclass(frozen=True)
class Policy:
    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            top = 1 if name == "mismatches" else math.inf
            if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < top:
                wanted = "a share from 0 to below 1" if top == 1 else "a finite number that is not negative"
                raise UsageError(f"{type(self).__name__}: {name} must be {wanted}, not {value!r}")
            object.__setattr__(self, name, float(value))

    def to_json(self) -> dict[str, Any]:
        return {"policy": type(self).__name__, **asdict(self)}


@dataclass(frozen=True)
class Exact(Policy):
    """Every element equals the reference."""


@dataclass(frozen=True)
class Absolute(Policy):
    """|actual - expected| <= limit, in all but a share `mismatches` of the elements."""

    limit: float
    mismatches: float = field(default=0.0, kw_only=True)


@dataclass(frozen=True)
class Relative(Policy):
    """|actual - expected| <= max(limit * |expected|, absolute), in all but a share `mismatches`."""

    limit: float
    absolute: float = 0.0
    mismatches: float = field(default=0.0, kw_only=True)


@dataclass(frozen=True)
class Ulp(Policy):
    """At most `limit` representable values from the reference, in all but a share `mismatches`."""

    limit: float
    mismatches: float = field(default=0.0, kw_only=True)


def policy_from_json(fields: Mapping[str, Any]) -> Policy:
    kinds: dict[str, type[Policy]] = {kind.__name__: kind for kind in (Exact, Absolute, Relative, Ulp)}
    try:
        return kinds[fields["policy"]](**{name: value for name, value in fields.items() if name != "policy"})
    except (KeyError, TypeError):
        raise UsageError(
            f"tolerance must be Exact, Absolute, Relative or Ulp with its limits, not {fields!r}"
        ) from None
