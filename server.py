"""The same as `flygo serve`."""

import sys

from flygo.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main(["serve", *sys.argv[1:]]))
