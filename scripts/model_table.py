"""Fetch real models, run a backend on their layers with real inputs, and print the table of docs/models.md.

python scripts/model_table.py FOLDER [--backend onnxruntime] [--only NAME] [--prepare]

It needs huggingface_hub, onnxruntime and onnx-ir; and for ResNet-18, torchvision and safetensors.
The models, their feeds and the results stay in FOLDER.
"""

import argparse
import logging
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from tabulate import tabulate

from acl_validate.reporting.counts import counts_text
from acl_validate.reporting.summary import Summary

MINILM = "Xenova/all-MiniLM-L6-v2"
DOWNLOADS = {
    "minilm": (MINILM, "onnx/model.onnx"),
    "minilm_int8": (MINILM, "onnx/model_quantized.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx"),
}
MODELS = {
    "minilm": "MiniLM",
    "minilm_int8": "MiniLM, int8",
    "minilm_4bit": "MiniLM, 4 bits",
    "minilm_fused": "MiniLM, fused by a session",
    "minilm_transformer": "MiniLM, fused as a transformer",
    "piper": "Piper",
    "kokoro": "Kokoro, int8",
    "resnet18": "ResNet-18",
}


def feed_of(name: str) -> dict[str, np.ndarray]:
    """A few tokens. Kokoro's voices are separate files, so its style is drawn."""
    if name == "piper":
        phonemes = np.array([[1, 0, 20, 0, 14, 0, 74, 0, 2]])
        return {"input": phonemes, "input_lengths": np.array([9]), "scales": np.float32([0.667, 1.0, 0.8])}
    if name == "kokoro":
        style = np.random.default_rng(0).normal(0, 0.15, (1, 256)).astype(np.float32)
        return {"input_ids": np.array([[0, 50, 43, 102, 0]]), "style": style, "speed": np.float32([2.0])}
    if name == "resnet18":
        waves = np.sin(np.add.outer(np.arange(224) / 9, np.arange(224) / 17) + np.arange(3)[:, None, None])
        return {"image": (waves + np.random.default_rng(0).normal(0, 0.3, (1, 3, 224, 224))).astype(np.float32)}
    tokens = np.array([[101, 1996, 4937, 2938, 2006, 1996, 13523, 1012, 102, 0, 0, 0]])
    return {"input_ids": tokens, "attention_mask": (tokens > 0).astype(np.int64), "token_type_ids": tokens * 0}


def quantize_to_4_bits(source: Path, target: Path) -> None:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(str(source), block_size=32, is_symmetric=True)
    quantizer.process()
    quantizer.model.save_model_to_file(str(target))


def fuse_in_a_session(source: Path, target: Path) -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def fuse_as_a_transformer(source: Path, target: Path) -> None:
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(str(source), "bert", num_heads=12, hidden_size=384, opt_level=0).save_model_to_file(str(target))


def export_resnet18(target: Path) -> None:
    import torch
    import torchvision
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    model = torchvision.models.resnet18().eval()
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), target, input_names=["image"], dynamo=False)


MADE_FROM_MINILM = {
    "minilm_4bit": quantize_to_4_bits,
    "minilm_fused": fuse_in_a_session,
    "minilm_transformer": fuse_as_a_transformer,
}


def prepare(name: str, folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    path = folder / f"{name}.onnx"
    if not path.exists() and name in DOWNLOADS:
        shutil.copyfile(hf_hub_download(*DOWNLOADS[name]), path)
    elif not path.exists() and name == "resnet18":
        export_resnet18(path)
    elif not path.exists():
        MADE_FROM_MINILM[name](prepare("minilm", folder), path)
    np.savez(path.with_suffix(".npz"), **feed_of(name))
    return path


def row_of(path: Path, backend: str) -> list[str]:
    out, feed = path.with_name(f"{path.stem}-results"), path.with_suffix(".npz")
    flags = ["--backend", backend, "--model", path, "--inputs", feed, "--out", out, "--overwrite"]
    subprocess.run([sys.executable, "-m", "acl_validate", "run", *flags], stdout=sys.stderr, check=False)
    summary = Summary.of([out])
    (share,) = summary.models
    counts = (f"{count:,}" for count in (share.exempt, share.nodes, share.judged))
    return [MODELS[path.stem], *counts, share.percent, counts_text(summary.counts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backend", default="onnxruntime")
    parser.add_argument("--only", action="append", choices=MODELS)
    parser.add_argument("--prepare", action="store_true", help="only write the models and their feeds")
    args = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    args.folder.mkdir(parents=True, exist_ok=True)
    logging.disable(logging.INFO)  # the quantiser writes a line for each node
    paths = [prepare(name, args.folder) for name in args.only or MODELS]
    if not args.prepare:
        columns = ["Model", "Need no verdict", "Other nodes", "Judged", "Share", "Results"]
        print(tabulate([row_of(path, args.backend) for path in paths], columns, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
