"""Writing a file so that a failure half-way leaves the earlier one as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from acl_validate.core.errors import UsageError


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A UTF-8 stream whose text becomes the file when the block ends well. A device or pipe is written directly."""
    draft = None
    try:
        if not path.exists() or path.is_file():
            target = Path(os.path.realpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
        with (draft or path).open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            yield stream
        if draft:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft:
            with suppress(OSError):
                draft.unlink()
