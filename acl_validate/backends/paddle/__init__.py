"""PaddlePaddle on the CPU: its own kernels, called eagerly, and oneDNN's, through Paddle Inference.

The package has no telemetry to switch off.
"""

TARGET = "cpu"
REQUIRES = ("paddle",)
