"""Cases from outside: case files and ONNX models."""
