"""Set up `--backend acl`: build the runner on Debian's packages of ACL, or on the build that ACL_DIR names."""

import argparse
import os
import sys
from pathlib import Path

from acl_validate.backends.acl import build
from acl_validate.backends.acl.installation import cache
from acl_validate.core.errors import UsageError

_VARIABLES = """environment variables:
  ACL_DIR                     a build of ACL to use in place of Debian's packages
  ACL_CXX                     the C++ compiler for 64-bit Arm
  ACL_VALIDATE_CACHE          where downloads and builds go (default: ~/.cache/acl-validate)
  ACL_VALIDATE_DEBIAN_MIRROR  a Debian mirror, if apt's sources name none"""


def main() -> int:
    argparse.ArgumentParser(
        f"python -m {__package__}",
        description=__doc__,
        epilog=_VARIABLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    ).parse_args()
    try:
        compiler, folder = build.find_compiler(), os.environ.get("ACL_DIR")
        cache().mkdir(parents=True, exist_ok=True)
        library = build.from_folder(compiler, Path(folder)) if folder else build.from_debian(compiler)
        build.build(library)
        manifest = build.start(library)
        library.make_current()
    except (UsageError, OSError) as error:
        print(f"acl set-up: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(f"ACL {manifest['version']} is ready: acl-validate run --backend acl")
    return 0


if __name__ == "__main__":
    sys.exit(main())
