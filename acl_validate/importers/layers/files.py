"""Reading a model's file."""

from pathlib import Path

from acl_validate.core.errors import UsageError


def model_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise UsageError("it is not a file" if path.exists() else "there is no such file")
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(f"it cannot be read: {error.strerror}") from None
    if content.startswith(b"version https://git-lfs"):
        raise UsageError("it is a Git LFS pointer, not the model; fetch it with `git lfs pull`")
    return content
