"""The same as `flygo build-body`."""

import sys

from flygo.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main(["build-body", *sys.argv[1:]]))
