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
    from acl_validate.reporting.load import read_results, run_folders

    old, new = run_folders([args.old]), run_folders([args.new])
    # One shard may be set against the same shard of another run, where the user names the two themselves.
    named = (old, new) == ([args.old], [args.new])
    lone_shard = named and read_results(args.old)[0].shard == read_results(args.new)[0].shard
    diff = Diff.of(old, new, lone_shard=lone_shard)
    print(render(diff, None if args.all else _LISTED))
    return diff.verdict()[0]
