"""acl-validate report"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from acl_validate.cli import options
from acl_validate.core.errors import UsageError

if TYPE_CHECKING:
    from acl_validate.reporting.summary import Summary

_FORMATS = {".txt": "table", ".md": "markdown", ".xml": "junit", ".html": "html", ".csv": "csv", ".json": "json"}
_ENDINGS = _FORMATS | {".htm": "html", ".markdown": "markdown"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="a run's folder, or one for each shard")
    parser.add_argument(
        "--format", type=str.lower, choices=_FORMATS.values(), help="default: by the ending of --output, else table"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="write here instead of standard output")
    parser.add_argument("-v", "--verbose", action="store_true", help="as for `run`; a report is in full either way")
    options.add_strictness(parser)
    parser.add_argument("--compare", action="store_true", help="set several backends' runs side by side")


def main(args: argparse.Namespace) -> int:
    from acl_validate.core.output import replacing
    from acl_validate.reporting import compare
    from acl_validate.reporting.load import FINDINGS, RESULTS, run_folders
    from acl_validate.reporting.summary import Summary
    from acl_validate.reporting.table import closing
    from acl_validate.sweep.settings import settings_from

    strictness = settings_from({"strict": args.strict, "strict_known": args.strict_known}).strictness
    output: Path | None = args.output
    form = args.format or _ENDINGS.get(output.suffix.lower() if output else "", "table")
    folders = run_folders(args.folders)
    if output and (output.resolve().name in (RESULTS, FINDINGS) or output.resolve() in map(Path.resolve, folders)):
        raise UsageError(f"--output {output} would replace a run's results; name another file")
    if args.compare:
        if form not in compare.FORMATS:
            raise UsageError(f"--compare has the formats {', '.join(compare.FORMATS)}, not {form}")
        runs = compare.columns(folders, strictness)
        summaries, chunks = list(runs.values()), iter(compare.generate(runs, form))
    else:
        summaries = [Summary.of(folders, strictness=strictness)]
        chunks = iter(_generate(summaries[0], form))
    if output:
        with replacing(output) as stream:
            stream.writelines(chunks)
    else:
        if form != "table" and hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        sys.stdout.writelines(chunks)
    codes = [summary.exit_code() for summary in summaries]
    # An exit code needs its cause on the terminal, where the report itself went elsewhere or has no place for it.
    for summary in summaries:
        if output or (form not in ("table", "markdown") and summary.objections()):
            print(closing(summary), file=sys.stderr)
    return min(codes, key=(3, 1, 5, 0).index)


def _generate(summary: "Summary", form: str) -> Iterable[str]:
    from acl_validate.reporting import html, junit, markdown, records, table

    if form in ("table", "markdown"):
        return [(table.render if form == "table" else markdown.render)(summary), "\n"]
    streams = {
        "junit": junit.generate,
        "html": html.generate,
        "csv": records.generate_csv,
        "json": records.generate_json,
    }
    return streams[form](summary)
