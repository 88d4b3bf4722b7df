import pytest

import flygo


@pytest.fixture(scope="session")
def resting_brain(small):
    return flygo.make_brain(small)


@pytest.fixture
def brain(resting_brain):
    """An uncalibrated brain on `small`, at rest and without inputs."""
    return resting_brain.copy()


@pytest.fixture
def looming_brain(brain):
    brain.drive(["LC4", "LPLC2"])
    return brain
