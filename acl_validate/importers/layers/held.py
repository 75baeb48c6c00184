"""From the tensors and steps of a walk to those of `blame`."""

from collections.abc import Sequence

from acl_validate.core.dtypes import DTYPES
from acl_validate.diagnosis.blame.network import Evaluated, Held
from acl_validate.importers.layers.coverage import NO_VALUES, Gap
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value


def held_of(value: Value | None) -> Held | None:
    return None if value is None or value.data is None else Held(value.data, value.dtype, value.constant)


def value_of(held: Held) -> Value:
    return Value(held.dtype, held.data.shape, held.data, held.constant)


def evaluated(names: Sequence[str], steps: Sequence[Step]) -> Evaluated:
    """`steps` end with the node's own, whose outputs have these names. Those before it are inside its branches."""
    own = steps[-1]
    outputs = {name: held for name, value in zip(names, own.outputs) if name and (held := held_of(value))}
    idle = all(step.reason is not None and Gap(step.node_type, step.reason).harmless for step in steps)
    gap = next((step.reason or NO_VALUES for step in steps if step.stand_in and not _is_constant(step, own)), None)
    if gap is None and len(outputs) < len(list(filter(None, names))):
        gap = own.reason or NO_VALUES
    if gap is None and (strange := {held.dtype for held in outputs.values()} - DTYPES.keys()):
        gap = f"its result is {min(strange)}"
    return Evaluated(outputs, gap, idle)


def _is_constant(step: Step, own: Step) -> bool:
    """Whether it is a constant inside a branch."""
    return step is not own and all(value is not None and value.constant for value in step.outputs)
