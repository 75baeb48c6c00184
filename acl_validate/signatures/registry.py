"""Finding operators by name. Each module at the top of this package, the frame's aside, is a family of them."""

import importlib
import pkgutil
from pathlib import Path

from acl_validate.core.errors import UsageError, unknown
from acl_validate.signatures.rules.reserved import RESERVED_NAMES
from acl_validate.signatures.signature import Signature

_FRAME = ("attributes", "registry", "signature")

_signatures: dict[str, Signature] = {}
_built_in: dict[str, Signature] = {}
_families: dict[str, str] = {}


def families() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return [module.name for module in modules if not module.ispkg and module.name not in _FRAME]


def load_families() -> None:
    """An operator belongs to the family whose import defines it. The package calls this once, as it is imported."""
    for family in families():
        importlib.import_module(f"{__package__}.{family}")
        for op in _signatures:
            _families.setdefault(op, family)


def define(signature: Signature) -> Signature:
    """Register a built-in operator, from its family's module."""
    if signature.name in _signatures:
        raise UsageError(f"operator {signature.name!r} is defined twice")
    _signatures[signature.name] = _built_in[signature.name] = signature
    return signature


def register(signature: Signature) -> None:
    """Register a user's operator. Loading the same file again replaces it."""
    if signature.name in RESERVED_NAMES:
        raise UsageError(f"operator {signature.name!r} is built in; give yours another name")
    _families.pop(signature.name, None)
    _signatures[signature.name] = signature


def has_given_way(op: object) -> bool:
    """Whether a user's operator has taken this name from a built-in one."""
    return isinstance(op, str) and op in _built_in and _built_in[op] is not _signatures[op]


def operators() -> dict[str, Signature]:
    """Every operator, family by family, and then the user's."""
    return dict(_signatures)


def find_signature(op: object) -> Signature:
    name = str(op).strip().lower()
    if name not in _signatures:
        raise UsageError(unknown("operator", op, _signatures))
    return _signatures[name]


def family_of(op: str) -> str | None:
    """None for an operator that is not built in."""
    return _families.get(op)
