"""How often `blame` names a fault that is planted at a random node, and what it costs.

    python benchmarks/blame.py MODEL.onnx [MODEL.onnx ...] [--faults N] [--seed N]

Each model needs a feed of the same name, in an .npz file. Times are processor times, the runtime's included.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx

from acl_validate.core.limits import DEFAULT_LIMITS
from acl_validate.importers.blaming import blame_file
from acl_validate.importers.layers.calls import exact
from acl_validate.importers.onnx.feeds import load_feed
from acl_validate.importers.onnx.model import load_model, steps_on_feed
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from planted_nodes import planted

KINDS = ("gain of 0.1%", "hidden gain of 1%", "one element off by 1%", "gain of 1% with one reader")


def walk(path):
    model = load_model(path)
    return steps_on_feed(model, path.parent, load_feed(path.with_suffix(".npz"), model), exact)


def places_in(path):
    """For each node with a float32 result that is not all zeros and has a reader: its name, result and readers."""
    steps = [step for step in walk(path) if step.calls]
    for step in steps:
        result = step.outputs[0]
        readers = [other.name for other in steps if step.source.output[0] in other.source.input]
        if result.dtype == "float32" and readers and result.data.any():
            yield step.name, result.data, readers


def fault(kind, name, result, readers, draw):
    if kind == "gain of 0.1%":
        return planted(name, gain=1.001)
    if kind == "hidden gain of 1%":
        return planted(name, gain=1.01, hidden=True)
    if kind == "gain of 1% with one reader":
        return planted(name, gain=1.01, hidden=True, reader=draw.choice(readers))
    offset = np.zeros(result.shape)
    offset.flat[draw.randrange(offset.size)] = np.abs(result).max() / 100
    return planted(name, offset=offset)


def timed_blame(path, backend, save=None):
    runner = Runner(open_target(backend, in_process=True))
    start = time.process_time()
    found = blame_file(path, path.with_suffix(".npz"), runner, DEFAULT_LIMITS, save)
    return found, time.process_time() - start


def timed_pass(path):
    start = time.process_time()
    for _ in walk(path):
        pass
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--faults", type=int, default=10, help="for each model")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    draw, named = random.Random(args.seed), 0
    for path in args.models:
        places = list(places_in(path))
        one_pass = min(timed_pass(path) for _ in range(3))
        found, seconds = timed_blame(path, "onnxruntime")
        print(f"{path.name}: passed={found.passed}, {seconds / one_pass:.1f} passes of {one_pass:.2f} s", flush=True)
        for kind, place in zip(itertools.cycle(KINDS), draw.sample(places, args.faults)):
            with tempfile.TemporaryDirectory() as folder:
                small = Path(folder, "small.onnx")
                found, seconds = timed_blame(path, fault(kind, *place, draw), small)
                saved = len(onnx.load(small).graph.node) if found.faults else 0
            is_named = bool(found.faults) and place[0] in [node.name for node in found.faults[0].nodes]
            named += is_named
            verdict = "named" if is_named else "MISSED"
            print(f"  {verdict}: {kind} at {place[0]}; {saved} saved, {seconds / one_pass:.1f} passes", flush=True)
    print(f"{named} of {args.faults * len(args.models)} named")


if __name__ == "__main__":
    main()
