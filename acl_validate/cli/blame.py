"""acl-validate blame"""

import argparse
from pathlib import Path

from acl_validate.cli import options
from acl_validate.core.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="MODEL", help="an .onnx or .tflite file")
    add("--inputs", dest="feed", required=True, metavar="FEED", help="an .npz or .npy file, or ONNX test data")
    add("--save", metavar="FILE.onnx", help="the smallest subgraph that fails; its inputs go to FILE.npz")
    add("--out", dest="folder", metavar="DIR", help="the folder for the report (default: a new one in reports/runs)")
    add("--max-elements", type=int, metavar="N", help="the most elements in a layer's tensors")
    add("--max-work", type=int, metavar="N", help="the most operations in a layer")
    options.add_backend(parser)


def main(args: argparse.Namespace) -> int:
    from acl_validate.importers.blaming import blame_file
    from acl_validate.reporting.blame import blame_text, write_blame
    from acl_validate.reporting.text import command_line, one_line
    from acl_validate.sweep.job import Job
    from acl_validate.sweep.store import fresh_folder

    settings, model, feed = options.settings_of(args), Path(args.file), Path(args.feed)
    save = Path(args.save) if args.save else None
    if save is not None:
        _check_destination(save, model, feed)
    runner = Job.of(settings).start()
    with runner.target:
        blame = blame_file(model, feed, runner, settings.limits, save)
    print(blame_text(blame))
    if blame.saved:
        small, its_feed = blame.saved
        again = ["acl-validate", "blame", small, "--inputs", its_feed, *settings.repro_args()]
        print(one_line(f"saved the first fault; to run it alone: {command_line(again)}"))
    page = write_blame(blame, Path(args.folder) if args.folder else fresh_folder(f"blame-{model.stem}"))
    print(one_line(f"report: {page}"))
    return 0 if blame.passed else 1


def _check_destination(save: Path, model: Path, feed: Path) -> None:
    if save.suffix.lower() != ".onnx":
        raise UsageError(f"--save must name a file that ends in .onnx, not {save}")
    for written in (save, save.with_suffix(".npz")):
        if written.exists() and any(given.exists() and written.samefile(given) for given in (model, feed)):
            raise UsageError(f"--save would overwrite {written}; choose another name")
