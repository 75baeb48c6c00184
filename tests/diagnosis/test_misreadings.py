"""A kernel that misreads packed weights in a usual way is told how."""

import numpy as np
import pytest

from acl_validate import Backend
from acl_validate.diagnosis.explain import Explainer
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures import parse_id


def q4_0(weights, mistake):
    blocks = weights.reshape(len(weights), -1, 18)
    scales = blocks[..., :2].copy().view(np.float16).astype(np.float32)
    low, high = blocks[..., 2:] & 15, blocks[..., 2:] >> 4
    codes = np.concatenate((high, low) if mistake == "swapped" else (low, high), -1)
    if mistake == "neighbours":
        codes = np.stack((low, high), -1).reshape(codes.shape)
    if mistake == "signed":
        codes ^= 8
    scales = {"next": np.roll(scales, -1, 1), "unsigned": np.abs(scales)}.get(mistake, scales)
    if mistake == "lost":
        scales[:, -1] = 0
    return (scales * (codes.astype(np.float32) - 8)).reshape(len(weights), -1)


def notes_of(kernel):
    case, backend = parse_id("block_matmul:float32:NCHW:a=2x128:weights=5x128:format=q4_0"), Backend("mine")
    backend.kernel(case.op, dtypes=["float32"], only={"format": ["q4_0"]})(kernel)
    return " ".join(Runner(open_target(backend, in_process=True), explainer=Explainer()).run(case, 0).notes)


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ("swapped", "the two halves of each byte swapped"),
        ("neighbours", "taken for neighbours"),
        ("signed", "top bit flipped"),
        ("next", "the scale of the next block"),
        ("unsigned", "without their signs"),
        ("lost", "without its last block"),
    ],
)
def test_the_explanation_names_the_mistake(mistake, said):
    assert said in notes_of(lambda a, weights: a @ q4_0(weights, mistake).T)


def test_a_kernel_that_quantises_its_activations_is_told_what_to_declare():
    def kernel(a, weights):
        blocks = a.reshape(-1, 32)
        steps = np.abs(blocks).max(-1, keepdims=True) / 127
        return (np.rint(blocks / steps) * steps).reshape(a.shape) @ q4_0(weights, None).T

    assert 'declare input_precision="int8/32"' in notes_of(kernel)
