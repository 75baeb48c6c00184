"""Any runtime that reads ONNX, as a backend.

Each operator is written once, in `operators/`, as a builder: a function that adds nodes to a `Graph`. A kernel builds a
model from one builder and gives it to the runtime.
"""
