"""``python -m sporeform``."""

import sys

from sporeform.cli import main

if __name__ == "__main__":
    sys.exit(main())
