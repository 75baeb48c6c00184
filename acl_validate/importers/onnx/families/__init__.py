"""The rules that map ONNX node types to operators. Every module here is found and imported."""
