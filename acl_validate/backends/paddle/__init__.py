"""PaddlePaddle on the CPU: its own kernels, called eagerly, and oneDNN's, through Paddle Inference.

The package has no telemetry to switch off.
"""

import warnings

TARGET = "cpu"
REQUIRES = ("paddle",)

warnings.filterwarnings("ignore", "No ccache found")  # Paddle says so as it is imported
