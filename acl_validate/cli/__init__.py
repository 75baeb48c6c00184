"""The command line. Each command is a module with `add_arguments(parser)` and `main(args)`.

Those modules import the rest of the package inside `main`, so that help appears at once.
"""

import argparse
import importlib
import os
import sys

from acl_validate.core.errors import UsageError
from acl_validate.core.threads import one_thread
from acl_validate.core.version import __version__

_COMMANDS = {
    "run": "validate a backend",
    "repro": "run one case and show it in detail",
    "list": "list operators, backends, datasets or cases",
    "report": "merge and print the results of runs",
    "diff": "compare two runs",
    "draft-known": "draft known-failure entries from a run's failures",
    "fuzz": "try cases beyond the datasets for a while",
    "selfcheck": "check the suite itself, on kernels with seeded faults and on right ones",
    "new-backend": "write a backend file to start from",
    "include-dir": "print the folder of the C header",
}


def build_parser(commands: list[str]) -> argparse.ArgumentParser:
    """Only the named commands get their arguments."""
    parser = argparse.ArgumentParser(prog="acl-validate", description="Is this ML kernel right?", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"acl-validate {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, about in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=about, description=about.capitalize() + ".", allow_abbrev=False)
        if name in commands:
            module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            module.add_arguments(subparser)
            subparser.set_defaults(main=module.main)
    return parser


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    args = build_parser(argv[:1]).parse_args(argv)
    with one_thread():  # for the references; a backend's process keeps the threads that it would have anywhere
        importlib.import_module("numpy")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code: int = args.main(args)
        sys.stdout.flush()
    except UsageError as error:
        print(f"acl-validate: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("acl-validate: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception:
        import traceback

        traceback.print_exc()
        print("acl-validate: internal error; please report it with the text above", file=sys.stderr)
        return 3
    return code
