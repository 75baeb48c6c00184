"""The NEON functions of the Arm Compute Library, in a runner that `python -m acl_validate.backends.acl` builds.

`--backend acl:CPU` chooses the processor that qemu emulates.
"""

TARGET = "arm"
NATIVE = True


def missing() -> str | None:
    from acl_validate.backends.acl.installation import problem

    return problem()
