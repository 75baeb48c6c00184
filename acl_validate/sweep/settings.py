"""The settings of a run: flags first, then `[tool.acl-validate]` in the nearest pyproject.toml, then defaults."""

import math
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.text_files import read_text
from acl_validate.reporting.verdict import Strictness
from acl_validate.runner.runner import DEFAULT_TIMEOUT
from acl_validate.sweep.selection import Selection

# The keys of the table, with the type of one value. Those that are sequences in Settings also take a list.
_CONFIGURABLE: dict[str, type] = {
    **dict.fromkeys(
        ("backend", "op", "dtype", "layout", "mode", "known", "ops", "cases", "model", "dim", "out", "tx"), str
    ),
    **dict.fromkeys(("seed", "threads", "maxfail", "max_cost"), int),
    **dict.fromkeys(("max_elements", "max_work", "max_file_bytes", "max_depth"), int),
    **dict.fromkeys(("negative", "no_known", "strict", "strict_known", "overwrite", "in_process", "verbose"), bool),
    "inputs": str,
    "timeout": float,
    "workers": object,
}
_MOST_THREADS = 4096
_PATHS = ("known", "ops", "cases", "model", "inputs", "out")


@dataclass(frozen=True)
class Settings:
    backend: str = ""
    op: Sequence[str] = ()
    dtype: Sequence[str] = ()
    layout: Sequence[str] = ()
    mode: str = "precommit"
    negative: bool = False
    cases: Sequence[str] = ()
    model: Sequence[str] = ()
    dim: Sequence[str] = ()
    inputs: Sequence[str] = ()
    ops: Sequence[str] = ()
    seed: int = 0
    timeout: float = DEFAULT_TIMEOUT
    threads: Sequence[int] = ()
    max_cost: int | None = None
    in_process: bool = False
    known: Sequence[str] = ()
    no_known: bool = False
    strict: bool = False
    strict_known: bool = False
    workers: int | str = 0
    tx: Sequence[str] = ()
    shard: str | None = None
    maxfail: int = 0
    out: str | None = None
    resume: bool = False
    last_failed: bool = False
    verbose: bool = False
    overwrite: bool = False
    max_elements: int = DEFAULT_LIMITS.max_elements
    max_work: int = DEFAULT_LIMITS.max_work
    max_file_bytes: int = DEFAULT_LIMITS.max_file_bytes
    max_depth: int = DEFAULT_LIMITS.max_depth
    configured_seed: int = 0  # what a command without --seed would use here

    def __post_init__(self) -> None:
        if not 0 < self.timeout < math.inf:
            raise UsageError(f"--timeout must be a positive number of seconds, not {self.timeout}")
        if self.maxfail < 0:
            raise UsageError(f"--maxfail must not be negative, but is {self.maxfail}")
        for count in self.threads:
            if not 1 <= count <= _MOST_THREADS:
                raise UsageError(f"--threads takes a count from 1 to {_MOST_THREADS}, not {count}")
        object.__setattr__(self, "threads", sorted(set(self.threads)))
        if self.max_cost is not None and self.max_cost < 1:
            raise UsageError(f"--max-cost must be a positive number of operations, not {self.max_cost}")
        if not re.fullmatch(r"auto|[0-9]{1,4}", str(self.workers)):
            raise UsageError(f"-n takes a number of workers or `auto`, not {self.workers!r}")
        if self.resume and self.out is None:
            raise UsageError("--resume needs --out, the folder of the run to go on with")
        _ = self.shard_numbers, self.limits

    @property
    def limits(self) -> Limits:
        return Limits(self.max_elements, self.max_work, self.max_file_bytes, self.max_depth)

    @property
    def strictness(self) -> Strictness:
        return Strictness(self.strict, self.strict_known)

    def selection(self) -> Selection:
        return Selection(self.mode, self.op, self.dtype, self.layout, self.negative)

    def dimensions(self) -> dict[str, int]:
        sizes = {}
        for text in self.dim:
            if (match := re.fullmatch(r"\s*(.+?)\s*=\s*([1-9][0-9]{0,17})\s*", text)) is None:
                raise UsageError(f"--dim takes NAME=N with a size of at least 1, such as batch=1, not {text!r}")
            sizes[match[1]] = int(match[2])
        return sizes

    @property
    def shard_numbers(self) -> list[int] | None:
        if self.shard is None:
            return None
        match = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", self.shard)
        if match is None or not 1 <= int(match[1]) <= int(match[2]):
            raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/3, not {self.shard!r}")
        return [int(match[1]), int(match[2])]

    @property
    def worker_count(self) -> int:
        if self.workers == "auto":
            return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return int(self.workers)

    def repro_args(self, *, captures: bool = False) -> list[str]:
        """What `repro` needs besides a case's id to run it as this run did."""
        arguments = ["--backend", self.backend]
        if self.seed or self.configured_seed:
            arguments += [f"--seed={self.seed}"] if self.seed < 0 else ["--seed", str(self.seed)]
        if self.timeout != DEFAULT_TIMEOUT:
            arguments += ["--timeout", f"{self.timeout:g}"]
        arguments += [word for count in self.threads for word in ("--threads", str(count))]
        arguments += [word for file in self.ops for word in ("--operators", file)] + ["--no-known"] * self.no_known
        # Only the case file says where an input from a file is, and only a model on its feed makes a layer's again.
        sources = {"--cases": self.cases, "--model": self.model if self.inputs else (), "--inputs": self.inputs}
        return arguments + [word for flag in sources if captures for file in sources[flag] for word in (flag, file)]


_FIELDS = {field.name: field for field in fields(Settings)}


def settings_from(flags: Mapping[str, Any]) -> Settings:
    """A flag that is None, or that is not a setting, is passed over."""
    given = {name: value for name, value in flags.items() if name in _FIELDS and value is not None}
    configured = _configured(Path.cwd())
    if given.get("resume"):
        configured.pop("overwrite", None)
    if given.get("no_known"):
        configured.pop("known", None)
    return Settings(**configured | given, configured_seed=configured.get("seed", 0))


def settings_of_pytest(config: Any, **changes: Any) -> Settings:
    """From the --acl- options of a pytest session."""
    flags = {name.removeprefix("acl_"): value for name, value in vars(config.option).items() if name.startswith("acl_")}
    return replace(settings_from(flags), maxfail=0, **changes)


def _configured(start: Path) -> dict[str, Any]:
    path = next((found for folder in (start, *start.parents) if (found := folder / "pyproject.toml").is_file()), None)
    if path is None:
        return {}
    try:
        text = read_text(path, DEFAULT_LIMITS)
        tool = tomllib.loads(text).get("tool", {}) if "acl-validate" in text or "acl_validate" in text else {}
        table = tool.get("acl-validate", tool.get("acl_validate", {})) if isinstance(tool, dict) else {}
        if not isinstance(table, dict):
            raise UsageError("must be a table")
        return dict(_setting(key, value, path.parent) for key, value in table.items())
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}, [tool.acl-validate]: {error}") from None


def _setting(key: str, value: Any, folder: Path) -> tuple[str, Any]:
    name = key.lower().replace("-", "_")
    name = "ops" if name == "operators" else name
    if name not in _CONFIGURABLE:
        raise UsageError(unknown("key", key, (known.replace("_", "-") for known in _CONFIGURABLE)))
    kind, several = _CONFIGURABLE[name], _FIELDS[name].default == ()
    values = value if several and isinstance(value, list) else [value]
    if kind is not object and not all(type(item) is kind or (kind, type(item)) == (float, int) for item in values):
        wanted = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}[kind]
        raise UsageError(f"{key} must be {wanted}{', or a list of such' if several else ''}, not {value!r}")
    if name in _PATHS or (
        name == "backend" and not value.startswith("exec:") and value.endswith((".py", ".so", ".dylib"))
    ):
        values = [os.path.relpath(folder / item) for item in values]
    return name, values if several else values[0]
