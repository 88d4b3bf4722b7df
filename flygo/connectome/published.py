"""The published figures of MaleCNS, and the other tables under assets/connectome."""

import csv
import json
from functools import cache
from typing import Any

from flygo import paths

_ASSET_DIRECTORY = paths.ASSETS / "connectome"


@cache
def load_published_figures() -> Any:
    return json.loads((_ASSET_DIRECTORY / "malecns.json").read_bytes())


def read_asset_rows(file_name: str) -> list[dict[str, str]]:
    with (_ASSET_DIRECTORY / file_name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
