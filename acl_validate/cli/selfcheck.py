"""acl-validate selfcheck"""

import argparse
import math

_LEAST_SHARE = 0.9  # of the drawn faults; some are past the sizes that precommit can afford
_LEAST_FUSED_SHARE = 0.97  # in 16 bits, some of their faults are no larger than a right kernel's roundings
_ENOUGH_DRAWN = 200  # for that share to mean something


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--op", action="append", default=[], metavar="GLOB", help="only these operators")
    parser.add_argument("--fused", action="append", default=[], metavar="GLOB", help="only these fused functions")
    parser.add_argument("--kind", action="append", default=[], help="only this kind of fault, or `right`")
    parser.add_argument("--mode", default="precommit", help="of the right kernels' suite: precommit or nightly")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the first seed; it also draws faults")
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="how many seeds the right kernels run under")
    parser.add_argument("-n", "--workers", default="1", metavar="WORKERS", help="run in this many processes, or `auto`")
    parser.add_argument("-v", "--verbose", action="store_true", help="a line for each kernel")


def main(args: argparse.Namespace) -> int:
    import collections

    from tabulate import tabulate

    from acl_validate.core.errors import UsageError, unknown
    from acl_validate.selfcheck import fused_check, generic
    from acl_validate.selfcheck.check import check_all, jobs_for, kernels_of
    from acl_validate.selfcheck.kernels import KINDS, RIGHT
    from acl_validate.sweep.settings import Settings

    kinds = (RIGHT, *KINDS, *generic.KINDS, fused_check.KIND)
    for kind in set(args.kind) - set(kinds):
        raise UsageError(unknown("kind", kind, kinds))
    if args.seeds < 1:
        raise UsageError("--seeds must be at least 1")
    verdicts = ("caught", "missed", "right", "false alarm")
    families: dict[str | None, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    drawn: collections.Counter[str] = collections.Counter()
    jobs, seeds = jobs_for(args.op, args.fused, args.mode, args.seed), range(args.seed, args.seed + args.seeds)
    workers = Settings(workers=args.workers).worker_count
    for job, entries in zip(jobs, check_all(jobs, args.mode, seeds, args.kind, workers)):
        for entry in entries:
            (drawn if entry.drawn else families[job.family])[entry.verdict] += 1
            if args.verbose or entry.verdict in ("missed", "false alarm"):
                print(f"{entry.verdict.upper():11} {job.name} {entry.name}, after {entry.cases} cases", flush=True)
            if entry.failure is not None and entry.verdict != "caught":
                print(f"    {entry.failure.status}: {entry.failure.message}", *entry.failure.notes or (), sep="\n    ")
                if job.dtype is None:
                    where = f"--backend {kernels_of(job.name)} --kernel '{entry.name}' --seed {entry.seed}"
                    print(f"    acl-validate repro {entry.failure.id} {where}", flush=True)
                else:
                    print(f"    {entry.failure.id} under seed {entry.seed}", flush=True)
    total = sum(families.values(), collections.Counter[str]())
    rows = [(family, *(counts[verdict] for verdict in verdicts)) for family, counts in families.items()]
    print(tabulate(rows, ("family", *verdicts)))
    print(
        f"\n{total['caught']} caught, {total['missed']} missed, {total['false alarm']} false alarms "
        f"({total['right'] + total['false alarm']} right kernels)"
    )
    if drawn:
        print(f"{drawn['caught']} of {drawn.total()} faults drawn from seed {args.seed} caught")
    too_few = drawn.total() >= _ENOUGH_DRAWN and drawn["caught"] < _LEAST_SHARE * drawn.total()
    fused = families[fused_check.KIND]
    too_few |= fused["missed"] > math.ceil((1 - _LEAST_FUSED_SHARE) * (fused["caught"] + fused["missed"]))
    if total["missed"] > fused["missed"] or total["false alarm"] or too_few:
        return 1
    return 0 if total or drawn else 5
