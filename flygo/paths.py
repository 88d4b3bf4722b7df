"""The directories that flygo uses. None depends on the working directory."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "build_fly_model.py").is_file() else None
ASSETS = (CHECKOUT or PACKAGE) / "assets"


def get_cache_directory() -> Path:
    """Return the directory of prepared data and compiled kernels, all of which can be regenerated."""
    return Path(os.environ.get("FLYGO_HOME") or platformdirs.user_cache_dir("flygo")).expanduser().resolve()


def get_default_saves_directory() -> Path:
    """Return the checkout's `saves` directory when run from one, else one in the user's data directory."""
    return (CHECKOUT or platformdirs.user_data_path("flygo")) / "saves"
