"""LiteRT (formerly TensorFlow Lite): its built-in CPU kernels, with the XNNPACK delegate switched off.

Each case is a model of one operator, written in the runtime's own flatbuffer schema, so no converter takes part.
The package has no telemetry to switch off: the interpreter's metrics class is empty.
"""

TARGET = "cpu"
REQUIRES = ("ai_edge_litert",)
