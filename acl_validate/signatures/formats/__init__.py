"""The block formats, by name."""

from acl_validate.signatures.formats.fields import (
    E2M1,
    E4M3,
    E8M0,
    UNSIGNED_E4M3,
    Field,
    Numbers,
    Piece,
    float16_at,
    listed,
    negated,
    runs,
    signed,
    unsigned,
)
from acl_validate.signatures.formats.record import Format

_IQ4_LEVELS = listed(-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)
# Quantiles of the normal distribution, from the QLoRA paper (Dettmers and others, 2023).
_NF4_LEVELS = listed(
    *(-1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453),
    *(-0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0.0),
    *(0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224),
    *(0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1.0),
)


def _nibbles(start: int) -> Piece:
    """Of 16 bytes, the low halves are weights 0 to 15 and the high halves 16 to 31."""
    return runs(start, 16, 4, run=16)


_BLOCKS_OF_32 = {
    "q4_0": Format(18, Field(unsigned(4), [_nibbles(2)]), zero=8, scale=float16_at(0), rule="peak"),
    "q4_1": Format(20, Field(unsigned(4), [_nibbles(4)]), scale=float16_at(0), minimum=float16_at(2), rule="range"),
    "q5_0": Format(22, Field(unsigned(5), [_nibbles(6), runs(2, 4, 1)]), zero=16, scale=float16_at(0), rule="peak"),
    "q5_1": Format(
        24, Field(unsigned(5), [_nibbles(8), runs(4, 4, 1)]), scale=float16_at(0), minimum=float16_at(2), rule="range"
    ),
    "q8_0": Format(34, Field(signed(8), [runs(2, 32, 8)]), scale=float16_at(0)),
    "iq4_nl": Format(18, Field(_IQ4_LEVELS, [_nibbles(2)]), scale=float16_at(0), rule="peak", encoder="searched"),
}


def _six_bits(numbers: Numbers, start: int, shift: int) -> Field:
    """Eight numbers of q4_k or q5_k. The first four are the low six bits of the bytes from `start`. The others have
    four bits in bytes 12 to 15, from bit `shift`, and their top two above the first four."""
    own = range(start, start + 4)
    low = Piece([*own, 12, 13, 14, 15], [0] * 4 + [shift] * 4, width=4)
    high = Piece([*own, *own], [4] * 4 + [6] * 4, width=2)
    return Field(numbers, [low, high])


def _with_six_bit_scales(size: int, codes: Field) -> Format:
    return Format(
        size,
        codes,
        scale=float16_at(0),
        minimum=float16_at(2),
        sub_scales=_six_bits(unsigned(6), start=4, shift=0),
        sub_minimums=_six_bits(negated(6), start=8, shift=4),
        rule="range",
        encoder="searched",
    )


_BLOCKS_OF_256 = {
    "q2_k": Format(
        84,
        Field(unsigned(2), [runs(16, 64, 2, run=32)]),
        scale=float16_at(80),
        minimum=float16_at(82),
        sub_scales=Field(unsigned(4), [Piece(range(16), [0] * 16, width=4)]),
        sub_minimums=Field(negated(4), [Piece(range(16), [4] * 16, width=4)]),
        rule="range",
        encoder="searched",
    ),
    "q3_k": Format(
        110,
        Field(unsigned(3), [runs(32, 64, 2, run=32), runs(0, 32, 1, run=32)]),
        zero=4,
        scale=float16_at(108),
        sub_scales=Field(unsigned(6, less=32), [runs(96, 8, 4, run=8), runs(104, 4, 2, run=4)]),
        rule="peak",
        encoder="searched",
    ),
    "q4_k": _with_six_bit_scales(144, Field(unsigned(4), [runs(16, 128, 4, run=32)])),
    "q5_k": _with_six_bit_scales(176, Field(unsigned(5), [runs(48, 128, 4, run=32), runs(16, 32, 1, run=32)])),
    "q6_k": Format(
        210,
        Field(unsigned(6), [runs(0, 128, 4, run=64), runs(128, 64, 2, run=32)]),
        zero=32,
        scale=float16_at(208),
        sub_scales=Field(signed(8), [runs(192, 16, 8)]),
        rule="peak",
        encoder="searched",
    ),
}


def _stream(numbers: Numbers, bits: int = 8) -> Field:
    """Items in their order, from the low bits of each byte up."""
    return Field(numbers, [runs(0, 1, bits)])


_SMALL_FLOATS = {
    "mxfp4": Format(17, Field(E2M1, [_nibbles(1)]), scale=_stream(E8M0), rule="power"),
    "nvfp4": Format(
        36, Field(E2M1, [runs(4, 32, 4, run=8)]), scale=Field(UNSIGNED_E4M3, [runs(0, 4, 8)]), encoder="free_scale"
    ),
    "mxfp4_split": Format(1, _stream(E2M1, 4), scale=_stream(E8M0), split_block=32, rule="power"),
    "nvfp4_split": Format(1, _stream(E2M1, 4), scale=_stream(UNSIGNED_E4M3), split_block=16, encoder="free_scale"),
    "mxfp8": Format(1, _stream(E4M3), scale=_stream(E8M0), split_block=32, rule="power"),
}


def _unsigned_groups(bits: int) -> Format:
    codes = _stream(unsigned(bits), bits)
    return Format(1, codes, zero=2 ** (bits - 1), zero_points="uint8", rule="peak", encoder="free_scale")


_GROUPED = {
    **{f"uint{bits}": _unsigned_groups(bits) for bits in (2, 4, 8)},
    **{
        f"int{bits}": Format(1, _stream(signed(bits), bits), zero_points="int8", encoder="free_scale")
        for bits in (4, 8)
    },
    "nf4": Format(1, _stream(_NF4_LEVELS, 4)),
}

FORMATS = _BLOCKS_OF_32 | _BLOCKS_OF_256 | _SMALL_FLOATS | _GROUPED
