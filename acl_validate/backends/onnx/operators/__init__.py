"""Our operators as standard ONNX nodes, one module for each family. Every module here is imported."""

from acl_validate.backends.onnx.table import Table

STANDARD = Table(__name__)
