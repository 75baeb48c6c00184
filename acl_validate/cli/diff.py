"""acl-validate diff"""

import argparse
from pathlib import Path

_LISTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD_DIR", help="a run's folder, or a folder of its shards' folders")
    parser.add_argument("new", type=Path, metavar="NEW_DIR", help="likewise")
    parser.add_argument("--all", action="store_true", help=f"list every change, not {_LISTED} of each kind")


def main(args: argparse.Namespace) -> int:
    from acl_validate.reporting.diff import Diff, render
    from acl_validate.reporting.load import run_folders
    from acl_validate.reporting.summary import Summary

    # One shard may be set against the same shard of another run; cases that the new side lacks show as vanished.
    sides = [run_folders([path]) for path in (args.old, args.new)]
    diff = Diff.of(*(Summary.of(folders, lone_shard=len(folders) == 1) for folders in sides))
    print(render(diff, None if args.all else _LISTED))
    return int(diff.regressed)
