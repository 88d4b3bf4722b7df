"""The same as `flygo prepare`."""

import sys

from flygo.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main(["prepare", *sys.argv[1:]]))
