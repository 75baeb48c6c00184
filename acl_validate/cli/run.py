"""acl-validate run"""

import argparse
import sys

from acl_validate.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_backend(parser)
    options.add_selection(parser)
    options.add_sources(parser)
    options.add_strictness(parser)
    group = parser.add_argument_group("the run")
    add = group.add_argument
    add("-n", "--workers", metavar="WORKERS", help="run in this many processes, or `auto`")
    add("--tx", action="append", metavar="GATEWAY", help="also run through this pytest-xdist gateway, such as ssh=HOST")
    add("--shard", metavar="I/N", help="only shard I of N, counted from 1")
    add("--maxfail", type=int, metavar="N", help="stop after this many failures")
    add("--out", metavar="DIR", help="the folder for the results (default: a new one in reports/runs)")
    earlier = group.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", default=None, help="run only what that folder lacks")
    earlier.add_argument("--overwrite", action="store_true", default=None, help="replace the results in that folder")


def main(args: argparse.Namespace) -> int:
    from acl_validate.cli.sources import own_cases
    from acl_validate.reporting.table import render
    from acl_validate.reporting.text import command_line, one_line
    from acl_validate.sweep.progress import Progress
    from acl_validate.sweep.sweep import Sweep

    settings = options.settings_of(args)
    with own_cases(settings) as own, Sweep(settings, own.cases, own.gaps, models=own.models) as sweep:
        folder = str(sweep.store.folder)
        try:
            with Progress(sweep.left, one_line(sweep.runner.target.manifest.name)) as sweep.progress:
                if sweep.left and (settings.tx or settings.worker_count > 1):
                    from acl_validate.sweep.workers import distribute

                    distribute(sweep)
                else:
                    sweep.run_here()
            summary = sweep.finish()
        except KeyboardInterrupt:
            again = command_line(_resuming(args, folder))
            print(f"interrupted; the results so far are kept. To go on:\n    {again}", file=sys.stderr)
            return 130
    print(render(summary).rstrip())
    if not sweep.plan.planned:
        print(options.NOTHING_SELECTED)
    elif sweep.enough_failures and summary.problems:
        print(f"stopped by --maxfail {settings.maxfail}")
    print(one_line(f"results: {folder}"))
    return summary.exit_code()


def _resuming(args: argparse.Namespace, folder: str) -> list[str]:
    words = [word for word in args.argv if word not in ("--overwrite", "--resume")]
    return ["acl-validate", *words, *([] if args.out else ["--out", folder]), "--resume"]
