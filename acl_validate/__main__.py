import sys

from acl_validate.cli import main

sys.exit(main())
