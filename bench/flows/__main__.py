"""`python -m bench.flows [cost] [hanging]`"""

import os
import sys
from tempfile import TemporaryDirectory
from unittest.mock import patch

from bench.flows import cost, hanging

PARTS = {"cost": cost.main, "hanging": hanging.main}


def main(names=()):
    for name in names or PARTS:
        with TemporaryDirectory() as home, patch.dict(os.environ, PITBIRD_HOME=home):
            PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
