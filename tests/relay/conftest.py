import pytest

from tests.relay.harness import RelayProcess, Server, Upstream, cloud_policy, echo


@pytest.fixture(scope="module")
def shared_upstream():
    with Upstream() as server:
        yield server


@pytest.fixture
def upstream(shared_upstream):
    shared_upstream.heads.clear()
    shared_upstream.answer = None
    return shared_upstream


@pytest.fixture(scope="module")
def origin():
    with Server(echo) as server:
        yield server


@pytest.fixture(scope="module", params=[(), ("--no-splice",)], ids=["splice", "portable"])
def shared_relay(request, tmp_path_factory, shared_upstream):
    with RelayProcess(tmp_path_factory.mktemp("relay"), cloud_policy(shared_upstream.url), *request.param) as relay:
        relay.at_rest = relay.descriptors()
        yield relay


@pytest.fixture
def relay(shared_relay):
    """Every test that uses it also shows that it leaked no descriptor."""
    yield shared_relay
    shared_relay.wait_until_descriptors(shared_relay.at_rest)
    assert "internal error" not in shared_relay.log
