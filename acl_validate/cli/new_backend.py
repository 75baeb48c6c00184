"""acl-validate new-backend"""

import argparse
import re
import shlex
from pathlib import Path
from string import Template

from acl_validate.core.errors import UsageError

_LANGUAGES = {".py": "python", ".c": "c", ".cc": "c", ".cpp": "c", ".cxx": "c"}
_SUFFIXES = {"python": ".py", "c": ".c"}
_GENERIC = ("onnx", "torch")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="my_backend", metavar="FILE_OR_NAME", help="what to write (default: my_backend.py)"
    )
    parser.add_argument("--language", choices=list(_SUFFIXES), help="default: by the file's suffix, or else python")
    parser.add_argument(
        "--kind",
        choices=["kernels", *_GENERIC],
        default="kernels",
        help="kernels of your own (the default), a runtime that reads ONNX, or a torch device or compiler",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def main(args: argparse.Namespace) -> int:
    path, language = _destination(args.file, args.language)
    if args.kind in _GENERIC and language != "python":
        raise UsageError(f"--kind {args.kind} is a Python file, so {path} cannot be its name")
    # Only these characters reach the source, so any file name gives a starter that compiles.
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", path.stem)
    starter = Path(__file__).parent / "starters" / f"{args.kind if args.kind in _GENERIC else language}.txt"
    text = Template(starter.read_text(encoding="utf-8")).safe_substitute(name=name, file=name + path.suffix)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w" if args.overwrite else "x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        if path.is_file() and isinstance(error, FileExistsError):
            raise UsageError(f"{path} exists already; choose another name, or pass --overwrite") from None
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    print(f"Wrote {path}. Validate it with:", *_commands(path, name, args.kind), sep="\n    ")
    return 0


def _destination(file: str, language: str | None) -> tuple[Path, str]:
    path = Path(file)
    if path.name in ("", "..") or file.endswith("/"):
        raise UsageError(f"{file!r} is not a file's name; try my_backend.py or my_backend.c")
    implied = _LANGUAGES.get(path.suffix)
    if implied is None:
        language = language or "python"
        return path.with_name(path.name + _SUFFIXES[language]), language
    if language not in (None, implied):
        raise UsageError(f"--language {language} does not go with the name {file}")
    return path, implied


def _commands(path: Path, name: str, kind: str) -> list[str]:
    source = shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
    if kind in _GENERIC:  # all of its operators take minutes
        return [f"acl-validate run --backend {source} --op matmul --dtype float32"]
    if path.suffix == ".py":
        return [f"acl-validate run --backend {source}"]
    compiler = "cc" if path.suffix == ".c" else "c++"
    return [
        f'{compiler} -O2 -shared -fPIC -I"$(acl-validate include-dir)" {source} -o lib{name}.so',
        f"acl-validate run --backend ./lib{name}.so",
    ]
