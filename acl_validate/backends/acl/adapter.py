"""The command that starts the runner: `acl`, with any of a processor, `fast_math` and `plain` after the colon."""

from collections.abc import Sequence

from acl_validate.backends.acl.installation import current, is_arm
from acl_validate.core.errors import UsageError

_WORDS = ("fast_math", "plain")  # ACL's own default is the plain path


def command(options: Sequence[str]) -> list[str]:
    processors = ",".join(word for word in options if word not in _WORDS)  # qemu takes features after commas
    if processors and is_arm():
        raise UsageError(f"backend acl runs on this machine's own processor, so it cannot take {processors!r}")
    if all(word in options for word in _WORDS):
        raise UsageError("backend acl takes fast_math or plain, not both")
    library = current()
    assert library is not None
    switch = ["env", "ACL_VALIDATE_FAST_MATH=1"] if "fast_math" in options else []
    return [*switch, *library.command(processors or None)]
