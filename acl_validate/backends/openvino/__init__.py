"""OpenVINO's CPU plug-in."""

import os

TARGET = "cpu"
REQUIRES = ("openvino",)

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # it is read at import
