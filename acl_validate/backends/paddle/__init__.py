"""PaddlePaddle: its own CPU kernels (not oneDNN's), called eagerly. The package has no telemetry to switch off."""

TARGET = "cpu"
REQUIRES = ("paddle",)
