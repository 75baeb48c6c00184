"""The command that starts the runner."""

from acl_validate.backends.acl.installation import current, is_arm
from acl_validate.core.errors import UsageError

_cpu: str | None = None


def configure(cpu: str) -> None:
    global _cpu
    if is_arm():
        raise UsageError(f"backend acl runs on this machine's own processor, so it cannot take {cpu!r}")
    _cpu = cpu


def command() -> list[str]:
    global _cpu
    library, cpu, _cpu = current(), _cpu, None
    assert library is not None
    return library.command(cpu)
