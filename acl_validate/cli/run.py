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
    add("--last-failed", action="store_true", default=None, help="only the cases that failed when they last ran here")
    add("-v", "--verbose", action="store_true", default=None, help="end with the whole table and every remark")
    add("--out", metavar="DIR", help="the folder for the results (default: a new one in reports/runs)")
    earlier = group.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", default=None, help="run only what that folder lacks")
    earlier.add_argument("--overwrite", action="store_true", default=None, help="replace the results in that folder")


def main(args: argparse.Namespace) -> int:
    from dataclasses import replace

    from acl_validate.cli.sources import own_cases
    from acl_validate.core.memory import tune_for_many_cases
    from acl_validate.reporting import screen, table
    from acl_validate.reporting.text import command_line, one_line
    from acl_validate.sweep.last_failed import LastFailed
    from acl_validate.sweep.progress import Progress
    from acl_validate.sweep.sweep import Sweep

    settings = options.settings_of(args)
    last_failed = LastFailed(settings.backend, settings.seed)
    if settings.last_failed and not last_failed.keys:
        print("no failure is remembered for this folder, backend and seed, so every case runs", file=sys.stderr)
        settings = replace(settings, last_failed=False)
    with (
        own_cases(settings) as own,
        Sweep(settings, own.cases, own.gaps, models=own.models, last_failed=last_failed) as sweep,
    ):
        folder, title = str(sweep.store.folder), one_line(sweep.runner.target.manifest.name)
        tune_for_many_cases()
        try:
            with Progress(sweep.left, title, exact=not sweep.plan.undrawn) as sweep.progress:
                if sweep.plan.lots and (settings.tx or settings.worker_count > 1):
                    from acl_validate.sweep.workers import distribute

                    distribute(sweep)
                else:
                    sweep.run_here()
            last_failed.save()
            summary = sweep.finish()
        except KeyboardInterrupt:
            if not settings.last_failed:  # or there would be other cases to resume
                last_failed.save()
            again = command_line(_resuming(args, folder))
            print(f"interrupted; the results so far are kept. To go on:\n    {again}", file=sys.stderr)
            return 130
    print((table if settings.verbose else screen).render(summary).rstrip())
    if not sweep.plan.planned and not sweep.plan.undrawn:
        print(options.NOTHING_SELECTED)
    elif sweep.enough_failures and summary.problems:
        print(f"stopped by --maxfail {settings.maxfail}")
    print(screen.whereabouts(folder))
    return summary.exit_code()


def _resuming(args: argparse.Namespace, folder: str) -> list[str]:
    words = [word for word in args.argv if word not in ("--overwrite", "--resume")]
    return ["acl-validate", *words, *([] if args.out else ["--out", folder]), "--resume"]
