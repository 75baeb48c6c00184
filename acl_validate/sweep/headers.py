"""What every run says about itself, whatever its cases."""

import datetime
import platform
from collections.abc import Iterable

import numpy as np

from acl_validate.core.header import Header
from acl_validate.core.version import __version__
from acl_validate.runner.known import this_platform
from acl_validate.runner.runner import Runner
from acl_validate.signatures.nodes.signature import is_graph
from acl_validate.signatures.registry import family_of, find_signature


def header_for(runner: Runner, operators: Iterable[str]) -> Header:
    """With no selection and no plan."""
    catalog = {op: list(find_signature(op).dtypes) for op in operators}
    return Header(
        versions={"acl_validate": __version__, "python": platform.python_version(), "numpy": np.__version__},
        platform=this_platform(),
        started=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        seed=runner.seed,
        selection={},
        backend=runner.target.manifest.to_json(),
        repro_args=[],
        planned=None,
        plan="",
        known=runner.known.entries if runner.known is not None else [],
        catalog=catalog,
        families={op: family for op in catalog if (family := "graphs" if is_graph(op) else family_of(op))},
    )
