"""Layers from .tflite files. LiteRT's description of the format is needed only once a model is read."""
