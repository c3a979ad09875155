"""The `inlet` command."""

import os
import sys
from typing import NoReturn

from inlet import _native


def main() -> NoReturn:
    _native.main([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    main()
