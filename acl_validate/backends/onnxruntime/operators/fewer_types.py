"""The types in which the CPU provider has the operators of speech models, masks, and lengths that depend on data."""

from acl_validate.backends.onnxruntime.operators import DOUBLE, OWN, SINGLE

_DTYPES = {
    "atan": SINGLE,
    "gru_cell": SINGLE,
    "hardmax": SINGLE,
    "nonzero": (*SINGLE, "int32", "int64", "uint8", "bool"),
    "trilu": (*DOUBLE, "int32", "int64", "bool"),
    "unique": (*DOUBLE, "int8", "int64"),
}
for _op, _dtypes in _DTYPES.items():
    OWN.limit(_op, dtypes=_dtypes)
