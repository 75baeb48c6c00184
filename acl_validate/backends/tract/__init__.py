"""tract, an ONNX runtime in Rust."""

TARGET = "cpu"
REQUIRES = ("tract", "onnx")
