"""Flags that several commands share. None means "not given", so that pyproject.toml can fill it in."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from acl_validate.sweep.settings import Settings

NOTHING_SELECTED = "no case is both selected and declared by a kernel; `list ops --backend B` shows what a backend has"


def add_backend(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the backend").add_argument
    add("--backend", metavar="B", help="a name, FILE.py, module:attribute, a shared library, or 'exec:COMMAND'")
    add("--seed", type=int, metavar="N", help="the seed of the input data (default: 0)")
    add("--timeout", type=float, metavar="SECONDS", help="for a small case; it grows with the cost (default: 30)")
    add("--threads", action="append", type=int, metavar="N", help="call each case with this many; it may repeat")
    add("--in-process", action="store_true", default=None, help="call Python kernels here, as for a debugger")
    add("--known", action="append", metavar="FILE", help="known failures, besides the backend's own")
    add("--no-known", action="store_true", default=None, help="leave out the known failures that are not named here")
    add(
        "--operators", "--ops", dest="ops", action="append", metavar="FILE", help="a Python file that defines operators"
    )


def add_selection(parser: argparse.ArgumentParser, *, suite: bool = True) -> None:
    add = parser.add_argument_group("which cases").add_argument
    add("--op", action="append", metavar="GLOB", help="only these operators")
    add("--dtype", action="append", metavar="D", help="only these dtypes")
    add("--layout", action="append", metavar="L", help="only these layouts")
    if suite:
        add("--mode", metavar="M", help="precommit (the default) or nightly")
        add("--negative", action="store_true", default=None, help="add invalid cases, which a kernel must refuse")
        add("--max-cost", type=int, metavar="N", help="leave out cases of more operations, as for an emulator")


def add_sources(parser: argparse.ArgumentParser, *, models: bool = True) -> None:
    add = parser.add_argument_group("your own cases, in place of the stock suite").add_argument
    add("--cases", action="append", metavar="FILE", help="a case file: CSV, JSON or TOML")
    add("--model", action="append", metavar="FILE", help="the layers of a model: .onnx or .tflite")
    add("--inputs", action="append", metavar="FEED", help="its real inputs: .npz, .npy or a folder of ONNX test data")
    if models:
        add("--dim", action="append", metavar="NAME=N", help="the size of a model's symbolic dimension")
    add("--max-elements", type=int, metavar="N", help="the most elements in a case's tensors")
    add("--max-work", type=int, metavar="N", help="the most operations in a case")
    add("--max-file-bytes", type=int, metavar="N", help="the largest file (default: 64 MiB of text, any model)")
    add("--max-depth", type=int, metavar="N", help="the deepest nesting in a JSON or TOML file")


def add_strictness(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what else fails").add_argument
    add(
        "--strict",
        action="store_true",
        default=None,
        help="a flag's value, case or node with no verdict, a kernel that was not validated, or a stale known failure",
    )
    add("--strict-known", action="store_true", default=None, help="a known failure that no longer happens")


def settings_of(args: argparse.Namespace) -> Settings:
    """Also loads the user's operators, which cases and selections may name."""
    from acl_validate.core.modules import import_operators
    from acl_validate.sweep.settings import settings_from

    settings = settings_from(vars(args))
    for file in settings.ops:
        import_operators(file)
    return settings
