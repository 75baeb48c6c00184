"""OpenCV's DNN module."""

TARGET = "cpu"
REQUIRES = ("cv2", "onnx")
