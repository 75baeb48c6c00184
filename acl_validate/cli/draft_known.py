"""acl-validate draft-known"""

import argparse
import sys
from pathlib import Path

from acl_validate.core.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="a run's folder, or one for each shard")
    parser.add_argument("--output", type=Path, metavar="FILE", help="a new file to write instead of standard output")


def main(args: argparse.Namespace) -> int:
    from acl_validate.core.output import replacing
    from acl_validate.reporting import draft
    from acl_validate.reporting.load import run_folders
    from acl_validate.reporting.summary import Summary
    from acl_validate.reporting.text import one_line

    if args.output and args.output.is_file():
        raise UsageError(f"{args.output} exists, and may hold reasons that a draft would lose; name a new file")
    summary = Summary.of(run_folders(args.folders))
    if args.output:
        with replacing(args.output) as stream:
            stream.write(draft.render(summary))
    else:
        sys.stdout.write(draft.render(summary))
    for note in (*summary.problems, *([] if summary.total.failed else ["no case failed, so the draft has no entries"])):
        print(f"acl-validate: note: {one_line(note)}", file=sys.stderr)
    return 0
