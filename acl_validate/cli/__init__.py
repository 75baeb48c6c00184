"""The command line. Each command is a module with `add_arguments(parser)` and `main(args)`.

Those modules import the rest of the package inside `main`, so that help appears at once.
"""

import contextlib
import errno
import importlib
import os
import sys
from typing import TextIO

from acl_validate.cli.parser import Parser
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.threads import one_thread
from acl_validate.core.version import __version__
from acl_validate.reporting.text import printable

_COMMANDS = {
    "run": "validate a backend",
    "repro": "run one case and show it in detail",
    "blame": "name the nodes that make a model's output wrong",
    "check": "judge a kernel against its torch reference, both in KernelBench's convention",
    "list": "list operators, backends, datasets or cases",
    "report": "merge and print the results of runs",
    "diff": "compare two runs",
    "draft-known": "draft known-failure entries from a run's failures",
    "fuzz": "try cases beyond the datasets for a while",
    "selfcheck": "check the suite itself, on kernels with seeded faults and on right ones",
    "new-backend": "write a backend file to start from",
    "include-dir": "print the folder of the C header",
}
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def build_parser(commands: list[str]) -> Parser:
    """Only the named commands get their arguments."""
    parser = Parser(prog="acl-validate", description="Is this ML kernel right?", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"acl-validate {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, about in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=about, description=about.capitalize() + ".", allow_abbrev=False)
        if name in commands:
            module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            module.add_arguments(subparser)
            subparser.set_defaults(main=module.main, parser=subparser)
    return parser


def _dispatch(argv: list[str]) -> int:
    parser = build_parser(argv[:1])
    if not argv:
        parser.error(f"name a command: {', '.join(_COMMANDS)}")
    if argv[0] not in (*_COMMANDS, "-h", "--help", "--version"):
        parser.error(unknown("command", argv[0], _COMMANDS))
    args, extra = parser.parse_known_args(argv)
    args.parser.refuse(extra)
    args.argv = argv
    with one_thread():  # for the references; a backend's process keeps the threads that it would have anywhere
        importlib.import_module("numpy")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    return args.main(args)


def main(argv: list[str] | None = None) -> int:
    try:
        try:
            return _dispatch(sys.argv[1:] if argv is None else argv)
        finally:
            sys.stdout.flush()
    except UsageError as error:
        return _end(2, f"acl-validate: error: {printable(error)}")
    except KeyboardInterrupt:
        return _end(130, "acl-validate: interrupted")
    except BrokenPipeError:  # as with `| head`
        _silence(sys.stdout)
        return 141
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            _silence(sys.stdout)
            return _end(2, f"acl-validate: error: cannot write {error.filename or 'the output'}: {error.strerror}")
        import traceback

        return _end(3, f"{traceback.format_exc()}acl-validate: internal error; please report it with the text above")


def _end(code: int, message: str) -> int:
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:  # standard error may be on the same full disk
        _silence(sys.stderr)
    return code


def _silence(stream: TextIO) -> None:
    """Python would otherwise try the unwritten text again as it exits, and complain."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
