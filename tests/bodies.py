"""Both bodies, for every test that flies."""

import pytest


@pytest.fixture(scope="session")
def procedural():
    from flygo.physics import registry

    return registry.load_body(registry.PROCEDURAL)


@pytest.fixture(scope="session")
def flybody(shared_data, tmp_path_factory):
    """Built in its own cache directory, so that it does not become the default body of other tests."""
    from flygo.physics import registry

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLYGO_HOME", str(tmp_path_factory.mktemp("flybody")))
        return registry.build_flybody(shared_data / "flybody")


@pytest.fixture(params=["procedural", "flybody"])
def body(request):
    return request.getfixturevalue(request.param)
