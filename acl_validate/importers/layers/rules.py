"""The rules that lead from a format's nodes to our operators, and applying one."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from acl_validate.core.errors import InvalidCase, UsageError
from acl_validate.importers.layers.calls import Calls
from acl_validate.importers.layers.coverage import IDLE
from acl_validate.importers.layers.layer import Layer, Unmapped
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value

# A rule gives the one layer that its node is. Or it makes any calls itself, and gives the node's outputs.
Found: TypeAlias = Layer | Value | Sequence[Value | None]
AnyRule = TypeVar("AnyRule", bound=Callable[..., Found])

# What a rule raises on a node that breaks its format's own definition, such as a convolution of a vector.
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
NO_RULE = "no operator does this"


class Rules:
    """Those that the modules of one package register."""

    def __init__(self, package: str) -> None:
        self._package, self._is_loaded = package, False
        self._rules: dict[str, Any] = {}

    def maps(self, *node_types: str) -> Callable[[AnyRule], AnyRule]:
        """Register the rule for these node types."""

        def register(rule: AnyRule) -> AnyRule:
            self._rules.update(dict.fromkeys(node_types, rule))
            return rule

        return register

    def all(self) -> Mapping[str, Callable[..., Found]]:
        if not self._is_loaded:
            for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
                importlib.import_module(f"{self._package}.{module.name}")
            self._is_loaded = True
        return self._rules


def applied(step: Step, calls: Calls, rule: Callable[[], Found], format_name: str) -> Step:
    """The step with the outputs and calls that a rule gives it, or with the reason why it gives none."""
    try:
        found = rule()
        given = calls(found) if isinstance(found, Layer) else [found] if isinstance(found, Value) else found
    except Unmapped as reason:
        return replace(step, reason=str(reason))
    except InvalidCase as error:  # a reference has refused the values, such as an index that is out of range
        raise UsageError(f"these inputs are not valid for it: {error}") from None
    except UsageError:
        raise
    except MALFORMED:
        return replace(step, reason=f"its inputs or attributes break {format_name}'s definition")
    outputs = [*given, *[None] * len(step.outputs)][: len(step.outputs)]
    if calls.approximation is not None:
        return replace(step, outputs=outputs, reason=calls.approximation, stand_in=True)
    return replace(step, outputs=outputs, calls=calls.made, reason=None if calls.made else IDLE)
