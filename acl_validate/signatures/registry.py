"""Finding operators by name. Built-in ones are discovered in this package's modules, one module per family."""

import importlib
import pkgutil
import sys
from functools import cache
from pathlib import Path

from acl_validate.core.errors import UsageError, unknown
from acl_validate.signatures.signature import Signature

_signatures: dict[str, Signature] = {}
_families: dict[str, str] = {}


def define(signature: Signature) -> Signature:
    """Register a built-in operator. Its family is the name of the calling module."""
    assert signature.name not in _signatures, f"{signature.name} is defined twice"
    _signatures[signature.name] = signature
    _families[signature.name] = sys._getframe(1).f_globals["__name__"].rpartition(".")[2]
    return signature


def register(signature: Signature) -> None:
    """Register a user's operator. Loading the same file again replaces it."""
    _discover()
    if signature.name in _families:
        raise UsageError(f"operator {signature.name!r} is built in; give yours another name")
    _signatures[signature.name] = signature


@cache
def _discover() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")


def operators() -> dict[str, Signature]:
    """Every operator, family by family."""
    _discover()
    return {name: _signatures[name] for name in sorted(_signatures, key=lambda name: _families.get(name, "~"))}


def find_signature(op: object) -> Signature:
    _discover()
    name = str(op).strip().lower()
    if name not in _signatures:
        raise UsageError(unknown("operator", op, _signatures))
    return _signatures[name]


def family_of(op: str) -> str | None:
    """None for an operator that is not built in."""
    _discover()
    return _families.get(op)
