"""ONNX Runtime."""

import os

TARGET = "cpu"
REQUIRES = ("onnxruntime", "onnx")

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read at import
