"""Numba selects its CUDA simulator when it is imported, so the checks run in a process of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from flygo.errors import FlygoError
from flygo.simulation.backends import create_backend, get_tick_kernel
from flygo.simulation.backends.cuda import require_gpu
from tests.simulation.backends.trials import create_clustered_network


def has_gpu():
    try:
        require_gpu()
    except FlygoError:
        return False
    return True


@pytest.mark.slow
def test_cuda_backend_matches_cpu():
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", str(Path(__file__).with_name("cuda_checks.py"))],
        env=os.environ if has_gpu() else os.environ | {"NUMBA_ENABLE_CUDASIM": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_cuda_backend_without_gpu_names_the_alternative():
    if has_gpu():
        pytest.skip("This machine has a GPU.")
    with pytest.raises(FlygoError, match=r'backend "cuda" .* backend "cpu"'):
        create_backend("cuda", create_clustered_network(200))
    with pytest.raises(FlygoError, match=r'backend "cuda" .* backend "cpu"'):
        get_tick_kernel("cuda")
