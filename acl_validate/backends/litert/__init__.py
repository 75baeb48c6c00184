"""LiteRT (formerly TensorFlow Lite) on the CPU: with the XNNPACK delegate as it ships, or its built-in kernels alone.

Each case is a model in the runtime's own flatbuffer schema, so no converter takes part.
The package has no telemetry to switch off: the interpreter's metrics class is empty.
"""

TARGET = "cpu"
REQUIRES = ("ai_edge_litert",)
