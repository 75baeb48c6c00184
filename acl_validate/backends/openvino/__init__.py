"""OpenVINO: its CPU plug-in, or another device's."""

import os

TARGET = "cpu"
REQUIRES = ("openvino",)
OPTIONS = ("f32",)

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # it is read at import
