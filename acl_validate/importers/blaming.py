"""`blame` for a model file."""

from pathlib import Path

from acl_validate.core.blame import Blame
from acl_validate.core.errors import UsageError
from acl_validate.core.limits import Limits
from acl_validate.core.text_files import located
from acl_validate.diagnosis.blame.search import search
from acl_validate.importers.layers.held import held_of
from acl_validate.importers.layers.one_by_one import judge_layers
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.models import reader_of
from acl_validate.runner.runner import Runner


def new_blame(model: str, runner: Runner) -> Blame:
    manifest = runner.target.manifest
    return Blame(model, f"{manifest.name} {manifest.version or ''}".strip(), manifest.settings)


def blame_file(path: Path, feed: Path, runner: Runner, limits: Limits, save: Path | None = None) -> Blame:
    blame, reader = new_blame(path.name, runner), reader_of(path)
    is_onnx = path.suffix.lower() != ".tflite"
    if save is not None and not is_onnx:
        raise UsageError("--save is for ONNX models")
    with located(f"model {path}"):
        if is_onnx:
            _blame_onnx(path, feed, runner, limits, blame, save)
        else:
            judge_layers(next(reader.walks_on_feeds(path, [feed], limits)), runner, blame)
    return blame


def _blame_onnx(path: Path, feed: Path, runner: Runner, limits: Limits, blame: Blame, save: Path | None) -> None:
    from acl_validate.importers.onnx.feeds import feed_paths, load_feed
    from acl_validate.importers.onnx.model import load_model, steps_on_feed
    from acl_validate.importers.onnx.network import OnnxNetwork

    model, (first, *more) = load_model(path), feed_paths(feed)
    if more:
        raise UsageError(f"--inputs {feed} holds {len(more) + 1} feeds; name one, such as {first}")
    arrays, target = load_feed(first, model, limits), runner.target
    if target.manifest.runs_onnx:
        network = OnnxNetwork(model, path, arrays, target, runner.timeout, limits)
        if (cut := search(network, target.manifest, blame)) and save:
            blame.saved = list(map(str, network.save(cut, save)))
    elif (wrong := judge_layers(steps_on_feed(model, path.parent, arrays, limits=limits), runner, blame)) and save:
        blame.saved = list(map(str, _save_step(model, wrong, save)))


def _save_step(model: object, step: Step, path: Path) -> list[Path]:
    from acl_validate.importers.onnx.subgraph import save_subgraph

    inputs, ends = (
        {name: held for name, value in zip(names, values) if (held := held_of(value))}
        for names, values in ((step.source.input, step.inputs), (step.source.output, step.outputs))
    )
    return save_subgraph(model, [step.source], inputs, ends, path)
