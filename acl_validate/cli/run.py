"""acl-validate run"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", required=True)
    for flag in ("op", "dtype", "layout", "known"):
        parser.add_argument(f"--{flag}", action="append", default=[])
    parser.add_argument("--mode", default="precommit")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shard")
    parser.add_argument("--no-known", action="store_true")
    parser.add_argument("--negative", action="store_true")
    parser.add_argument("--out")
    parser.add_argument("--overwrite", action="store_true")
    parser.add_argument("--timeout", type=float, default=30)


def main(args: argparse.Namespace) -> int:
    import collections
    import datetime
    from dataclasses import asdict
    from pathlib import Path

    from acl_validate.backends.catalog import known_files
    from acl_validate.core import strict_json
    from acl_validate.core.result import Header
    from acl_validate.runner.known import KnownFailures, read_known, this_platform
    from acl_validate.runner.plan import Plan, Selection, stock_cases, unpack
    from acl_validate.runner.runner import Runner
    from acl_validate.runner.targets import open_target
    from acl_validate.signatures.registry import find_signature

    selection = Selection(args.mode, args.op, args.dtype, args.layout, args.negative)
    shard = [int(part) for part in args.shard.split("/")] if args.shard else None
    files = [] if args.no_known else [*known_files(args.backend), *map(Path, args.known)]
    counts: collections.Counter[str] = collections.Counter()
    failures = collections.defaultdict(list)
    with open_target(args.backend) as target:
        known = KnownFailures((entry for file in files for entry in read_known(file)), target.manifest.version)
        runner = Runner(target, args.seed, args.timeout, known)
        plan = Plan.build(target.manifest, stock_cases(target.manifest, selection), shard)
        folder = Path(args.out or "reports/runs/latest")
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "results.jsonl").open("w") as stream:
            now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
            catalog = {op: list(find_signature(op).dtypes) for op in selection.operators()}
            header = Header(
                {},
                this_platform(),
                now,
                args.seed,
                asdict(selection),
                target.manifest.to_json(),
                ["--backend", args.backend],
                plan.planned,
                plan.digest,
                shard,
                bool(args.op),
                known.entries,
                catalog,
            )
            print(strict_json.dumps(header.to_json()), file=stream)
            for batch in plan.batches:
                for position, case in unpack(batch):
                    result = runner.run(case, position)
                    print(strict_json.dumps(result.to_json()), file=stream)
                    counts[result.status] += 1
                    if result.failed or result.status == "internal":
                        failures[result.op, result.kernel_name, result.status].append(result)
    for key, results in failures.items():
        print(*key, len(results))
        for result in sorted(results, key=lambda result: result.size or 0)[:3]:
            print("   ", result.id, "\n       ", "\n        ".join([result.message, *(result.notes or ())]))
    print(dict(counts))
    return int(bool(failures))
