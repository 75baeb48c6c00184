"""The NEON functions of the Arm Compute Library, in a runner that `python -m acl_validate.backends.acl` builds.

After the colon go the processor that qemu emulates, and `fast_math`.
"""

TARGET = "arm"
NATIVE = True
OPTIONS = ("fast_math",)


def missing() -> str | None:
    from acl_validate.backends.acl.installation import problem

    return problem()
